#pragma once

#include <array>
#include <bitset>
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

// The elements of polygonal data, in the order of their cells, and the type of those in general.
inline constexpr std::array<std::pair<const char*, std::uint8_t>, 4> polygonal_sections = {
    {{"Verts", 2}, {"Lines", 4}, {"Polys", 7}, {"Strips", 6}}};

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
  enum class Kind : std::uint8_t { unstructured, polygonal, image, rectilinear, curvilinear };

  std::string path;
  std::size_t point_count = 0;
  std::size_t cell_count = 0;
  Kind kind = Kind::unstructured;
  std::string block = {};  // the same for the pieces of one block, at all times
  std::vector<StoredField> fields = {};
  std::vector<StoredField> ghost_marks = {};

  std::optional<ImageExtent> image = {};
  std::array<std::size_t, 3> lattice = {};    // its points along each axis, if it is a grid
  std::vector<StoredArray> coordinates = {};  // of all points, or along each rectilinear axis
  std::vector<StoredArray> cell_arrays = {};

  // The rest is set as the piece joins a snapshot.
  std::size_t leaf = 0;  // the same for the pieces that one entry of a list of blocks names
  std::optional<std::vector<std::uint32_t>> shown_cells = {};  // of a mesh, unless all are
  std::vector<std::uint8_t> point_marks = {};  // of an image: zero where a value is its own
  std::vector<std::uint8_t> cell_marks = {};

  std::size_t shown_cell_count() const { return shown_cells ? shown_cells->size() : cell_count; }
  const std::vector<std::uint8_t>& marks(FieldInfo::Location location) const {
    return location == FieldInfo::Location::points ? point_marks : cell_marks;
  }
  std::size_t tuples(FieldInfo::Location location) const {
    return location == FieldInfo::Location::points ? point_count : cell_count;
  }
  const StoredField* find_field(const FieldInfo& field) const;
};

// Appends the pieces of a mesh or an image, or of all files that a partitioned one names.
void add_pieces(const XmlDocument& document, std::vector<Piece>& pieces);

// VTK's numbers for the types of its cells, as stored.
std::bitset<256> cell_types_in(const Piece& piece);

// Whether they are images on one lattice.
bool form_one_image(std::span<const Piece> pieces);

// One mesh of all pieces' shown cells, in order. Points that pieces share stay separate, and cells
// of a higher order keep only their corners.
Mesh read_mesh(std::span<const Piece> pieces);

// The points and cells of an image, or of a rectilinear or curvilinear grid.
Mesh lattice_mesh(const Piece& piece);
std::uint8_t lattice_cell_type(const Piece& piece);

UniformGrid read_grid(std::span<const Piece> pieces);

// One field of an image, from its values in each piece. A marked value gives way to any other.
Array join_image_values(std::span<const Piece> pieces, std::span<const Array> parts,
                        FieldInfo::Location location);

// The parts, which have one type, one after another.
Array concatenate(std::span<const Array> parts);

}  // namespace codims::vtk
