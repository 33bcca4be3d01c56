#pragma once

#include <array>
#include <codims/dataset.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wrappers/vtk/stored_array.hpp"

namespace codims::vtk {

class XmlDocument;

struct StoredField {
  FieldInfo info;
  StoredArray values;
};

// Where a piece of an image is: a box of the lattice that all its pieces share.
struct ImageExtent {
  Vec3 origin;
  std::array<Vec3, 3> axes;
  std::array<std::int64_t, 3> first;
  std::array<std::int64_t, 3> last;

  // Along each axis. A flat image has one layer of cells.
  std::array<std::size_t, 3> size(FieldInfo::Location location) const;
};

// A <Piece> that has points. A snapshot is one or more of them, from one or more files.
struct Piece {
  std::string path;
  std::size_t point_count = 0;
  std::size_t cell_count = 0;
  std::vector<StoredField> fields = {};

  std::optional<ImageExtent> image = {};
  StoredArray points = {};  // these two, if it is not an image
  std::vector<StoredArray> cell_arrays = {};

  std::size_t tuples(FieldInfo::Location location) const {
    return location == FieldInfo::Location::points ? point_count : cell_count;
  }
  const StoredField* find_field(const FieldInfo& field) const;
};

// Appends the pieces of a mesh or an image, or of all files that a partitioned one names.
void add_pieces(const XmlDocument& document, std::vector<Piece>& pieces);

// One mesh of all pieces, in order. Points that pieces share stay separate.
Mesh read_mesh(std::span<const Piece> pieces);

UniformGrid read_grid(std::span<const Piece> pieces);

// One field of an image, from its values in each piece.
Array join_image_values(std::span<const Piece> pieces, std::span<const Array> parts,
                        FieldInfo::Location location);

// The parts, which have one type, one after another.
Array concatenate(std::span<const Array> parts);

}  // namespace codims::vtk
