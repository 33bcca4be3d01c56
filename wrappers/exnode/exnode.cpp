#include "wrappers/exnode/exnode.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <tuple>

#include "wrappers/reading.hpp"

namespace codims::exnode {
namespace {

Cut cut_of_values(Index3 counts, std::size_t block_count) {
  for (std::size_t& count : counts) count = std::max<std::size_t>(count, 2);
  return {counts, block_count};
}

Extent extent_of_values(Index3 counts, std::size_t block_count, std::size_t block) {
  Extent extent = cut_of_values(counts, block_count).extent(block);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    extent.last[axis] = std::min(extent.last[axis], counts[axis] - 1);
  }
  return extent;
}

void add_part(ExNode& node, Part part, const std::string& path) {
  const std::size_t tuple =
      declared_product(path, part.form.components, scalar_size(part.form.type));
  const std::size_t size = declared_product(path, part.form.tuples, tuple);
  if (tuple == 0 || tuple > node.piece_bytes) {
    bad_file(path, fmt::format("a field cannot have {} components", part.form.components));
  }
  const std::size_t step = node.piece_bytes / tuple * tuple;
  if (node.parts.size() >= most_mappings ||
      node.pieces.size() + (size + step - 1) / step > most_mappings / node.replicas) {
    throw Error(
        ErrorKind::resource,
        fmt::format("{}: an exNode can list at most {} replicas of blocks", path, most_mappings),
        "use fewer blocks or replicas, or upload the series in several parts");
  }
  part.first_piece = node.pieces.size();
  for (std::size_t offset = 0; offset < size; offset += step) {
    node.pieces.push_back({node.parts.size(), offset, std::min(step, size - offset)});
  }
  part.end_piece = node.pieces.size();
  node.parts.push_back(std::move(part));
}

void add_field_parts(ExNode& node, std::size_t snapshot, std::size_t index,
                     const std::string& path) {
  const FieldInfo& field = node.fields[index].info;
  Part part{Part::Of::field, snapshot, index, {field.type, field.components}};
  const Shape& shape = node.shapes[node.snapshots[snapshot].shape];
  if (const auto* mesh = std::get_if<MeshShape>(&shape)) {
    part.form.tuples = mesh->tuples[field.location == FieldInfo::Location::points ? 0 : 1];
    return add_part(node, part, path);
  }
  const Index3 counts = value_counts(std::get<UniformGrid>(shape), field);
  const std::size_t plane = declared_product(path, counts[0], counts[1]);
  declared_product(path, declared_product(path, plane, counts[2]), part.tuple_bytes());
  for (; part.block < cut_of_values(counts, node.block_count).count(); ++part.block) {
    const Extent extent = extent_of_values(counts, node.block_count, part.block);
    part.form.tuples = extent.points(0) * extent.points(1) * extent.points(2);
    add_part(node, part, path);
  }
}

}  // namespace

Array MeshShape::array(std::size_t index) const {
  if (index == 0) return {point_type, 3, tuples[0]};
  return {index == 1 ? ScalarType::uint8 : ScalarType::uint32, 1, tuples[index]};
}

Shape shape_of(const Geometry& geometry) {
  if (const auto* grid = std::get_if<UniformGrid>(&geometry.shape)) return *grid;
  Mesh mesh = std::get<Mesh>(geometry.shape);
  MeshShape shape{mesh.points.type};
  for (std::size_t i = 0; i < shape.tuples.size(); ++i) {
    shape.tuples[i] = mesh_arrays(mesh)[i]->tuples;
  }
  return shape;
}

Index3 value_counts(const UniformGrid& grid, const FieldInfo& field) {
  Index3 counts = grid.size;
  for (std::size_t& count : counts) {
    if (field.location == FieldInfo::Location::cells && count > 1) --count;
  }
  return counts;
}

bool is_plain_name(std::string_view name) {
  const auto is_special = [](unsigned char letter) { return letter == '/' || letter < ' '; };
  return !name.empty() && name.size() <= NAME_MAX && name != "." && name != ".." &&
         std::none_of(name.begin(), name.end(), is_special);
}

void ExNode::lay_out(const std::string& path) {
  parts.clear();
  pieces.clear();
  for (std::size_t i = 0; i < files.size(); ++i) {
    add_part(*this, {Part::Of::file, i, 0, {ScalarType::uint8, 1, files[i].size}}, path);
  }
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const auto* mesh = std::get_if<MeshShape>(&shapes[i]);
    for (std::size_t array = 0; mesh != nullptr && array < MeshShape::array_count; ++array) {
      add_part(*this, {Part::Of::mesh, i, array, mesh->array(array)}, path);
    }
  }
  for (std::size_t snapshot = 0; snapshot < snapshots.size(); ++snapshot) {
    for (std::size_t field = 0; field < fields.size(); ++field) {
      add_field_parts(*this, snapshot, field, path);
    }
  }
  const auto add_bytes = [&](Part::Of of, std::size_t owner, std::size_t size) {
    if (size > 0) add_part(*this, {of, owner, 0, {ScalarType::uint8, 1, size}}, path);
  };
  for (std::size_t i = 0; i < shapes.size() && !holds_volume(); ++i) {
    add_bytes(Part::Of::patches, i, std::get<MeshShape>(shapes[i]).patch_bytes);
  }
  for (std::size_t i = 0; i < snapshots.size() && !holds_volume(); ++i) {
    add_bytes(Part::Of::patch_values, i, snapshots[i].patch_value_bytes);
  }
}

bool ExNode::holds_volume() const {
  return !shapes.empty() && std::holds_alternative<UniformGrid>(shapes[0]);
}

std::span<const Part> ExNode::parts_of(Part::Of of, std::size_t owner, std::size_t index) const {
  const auto before = [](const Part& a, const Part& b) {
    return std::tie(a.of, a.owner, a.index) < std::tie(b.of, b.owner, b.index);
  };
  const auto found = std::equal_range(parts.begin(), parts.end(), Part{of, owner, index}, before);
  return {found.first, found.second};
}

Box ExNode::box_of(const Part& part) const {
  if (!holds_volume()) return {{1, 1, part.form.tuples}, {{}, {0, 0, part.form.tuples - 1}}};
  const auto& grid = std::get<UniformGrid>(shapes[snapshots[part.owner].shape]);
  const Index3 counts = value_counts(grid, fields[part.index].info);
  return {counts, extent_of_values(counts, block_count, part.block)};
}

std::string ExNode::describe(const Piece& piece) const {
  const Part& part = parts[piece.part];
  const auto number = static_cast<std::size_t>(&piece - &pieces[part.first_piece]);
  if (part.of == Part::Of::file) {
    return fmt::format("block {} of \"{}\"", number, excerpt(files[part.owner].name));
  }
  if (part.of == Part::Of::mesh) {
    return fmt::format("block {} of array {} of the mesh", number, part.index);
  }
  if (part.of != Part::Of::field) return fmt::format("block {} of the boundary", number);
  const bool in_pieces = holds_volume() && part.end_piece - part.first_piece > 1;
  return fmt::format("block {}{} of \"{}\" at time {}", holds_volume() ? part.block : number,
                     in_pieces ? fmt::format(" (piece {})", number) : "",
                     excerpt(fields[part.index].info.name), snapshots[part.owner].time);
}

StoredBlock ExNode::stored_block(const Piece& piece, const std::string& path) const {
  StoredBlock block{
      piece.hash, piece.stored_size, {}, fmt::format("{} in \"{}\"", describe(piece), path)};
  for (const DepotId depot : piece.depots) block.replicas.push_back(depots[depot]);
  return block;
}

}  // namespace codims::exnode
