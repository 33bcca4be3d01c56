#pragma once

#include <array>
#include <codims/block.hpp>
#include <codims/block_store.hpp>
#include <codims/dataset.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "wrappers/mesh_arrays.hpp"
#include "wrappers/tables/info.hpp"

// What an exNode says. A data set is a list of parts, and a part is a run of pieces, each of which
// is one StoredBlock. Both lists follow from the description, so they cannot contradict it.
namespace codims::exnode {

inline constexpr std::size_t most_replicas = 64;
inline constexpr std::size_t most_mappings = 600'000;  // pieces times replicas
inline constexpr std::size_t most_depots = 100'000;

using DepotId = std::uint32_t;  // a position in ExNode::depots

struct MeshShape {
  static constexpr std::size_t array_count = 8;

  ScalarType point_type = ScalarType::float32;
  std::array<std::size_t, array_count> tuples = {};  // in the order of mesh_arrays

  std::size_t patch_bytes = 0;  // 0 for none

  // Without its values.
  Array array(std::size_t index) const;
};

using Shape = std::variant<UniformGrid, MeshShape>;

Shape shape_of(const Geometry& geometry);

struct StoredField {
  FieldInfo info;
  std::optional<VolumeSummary> summary = {};
};

struct StoredSnapshot {
  double time;
  std::size_t shape;
  std::size_t patch_value_bytes = 0;  // 0 if its mesh has no patches
};

struct StoredFile {
  std::string name;
  std::size_t size;
};

// A file, an array of a mesh, a field on a mesh, one block of a field on a grid, or the bytes of
// a boundary.
struct Part {
  enum class Of : std::uint8_t { file, mesh, field, patches, patch_values };

  Of of;
  std::size_t owner;  // the file, the shape or the snapshot
  std::size_t index;  // the array or the field
  Array form;         // without its values
  std::size_t block = 0;
  std::size_t first_piece = 0;
  std::size_t end_piece = 0;
  Range range = {};  // of a field's values

  std::size_t tuple_bytes() const { return form.components * scalar_size(form.type); }
  std::size_t size() const { return form.tuples * tuple_bytes(); }
};

struct Piece {
  std::size_t part;
  std::size_t offset;  // in the part
  std::size_t size;
  std::size_t stored_size = 0;  // less than `size` if it is compressed
  BlockHash hash = {};
  std::vector<DepotId> depots = {};
};

// A box within an array of tuples, x varying fastest.
struct Box {
  Index3 whole;
  Extent extent;
};

struct ExNode {
  std::string name;
  DataSetAccess access;
  std::size_t replicas = 1;
  std::vector<NodeAddress> depots;  // all that may hold something of the set

  // Either files, or snapshots.
  std::vector<StoredFile> files;
  std::vector<StoredField> fields;
  std::vector<Shape> shapes;
  std::vector<StoredSnapshot> snapshots;
  std::size_t block_count = 1;
  std::size_t piece_bytes = usual_block_bytes;

  std::vector<Part> parts;
  std::vector<Piece> pieces;

  // Lists the parts and pieces. Throws, naming `path`, if they would pass the limits.
  void lay_out(const std::string& path);

  bool holds_files() const { return snapshots.empty(); }
  bool holds_volume() const;

  // What users count: a block of a volume, whatever its size, and otherwise a piece.
  std::size_t block_total() const { return holds_volume() ? parts.size() : pieces.size(); }
  std::size_t block_number(std::size_t piece) const {
    return holds_volume() ? pieces[piece].part : piece;
  }

  // These parts are consecutive.
  std::span<const Part> parts_of(Part::Of of, std::size_t owner, std::size_t index) const;

  // The part's place in its whole array.
  Box box_of(const Part& part) const;

  // For messages, as in `block 7 of "density" at time 2`.
  std::string describe(const Piece& piece) const;
  StoredBlock stored_block(const Piece& piece, const std::string& path) const;
};

// How many values a field has along each axis of a grid.
Index3 value_counts(const UniformGrid& grid, const FieldInfo& field);

// Whether it can only name an entry of a folder.
bool is_plain_name(std::string_view name);

}  // namespace codims::exnode
