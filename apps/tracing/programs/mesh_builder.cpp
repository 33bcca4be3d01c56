#include "apps/tracing/programs/mesh_builder.hpp"

#include <fmt/format.h>

#include <codims/error.hpp>

#include "apps/tracing/field/traced_cells.hpp"
#include "apps/tracing/field/vectors.hpp"
#include "apps/tracing/programs/point_index.hpp"
#include "wrappers/reading.hpp"

namespace codims::tracing {

void MeshBuilder::Lists::close() {
  if (items.size() > INT32_MAX) {
    throw Error(ErrorKind::data,
                fmt::format("the cells of flow(...) have more than {} corners", INT32_MAX));
  }
  ends.push_back(static_cast<std::uint32_t>(items.size()));
}

IndexLists MeshBuilder::Lists::finish() const { return {array_of(ends), array_of(items)}; }

std::uint32_t MeshBuilder::add_point(Vec3 position) {
  if (!is_finite(position)) {
    throw Error(ErrorKind::data, fmt::format("a corner is at ({}, {}, {}) in flow(...)", position.x,
                                             position.y, position.z));
  }
  points_.push_back(position);
  return static_cast<std::uint32_t>(points_.size() - 1);
}

void MeshBuilder::add_cell(CellType type, std::span<const std::uint32_t> corners) {
  cell_points_.items.insert(cell_points_.items.end(), corners.begin(), corners.end());
  end_cell(type);
}

void MeshBuilder::end_cell(CellType type) {
  types_.push_back(static_cast<std::uint8_t>(type));
  cell_points_.close();
  cell_faces_.close();
}

void MeshBuilder::copy_cell(const Geometry& from, std::size_t cell) {
  std::vector<std::uint32_t>& numbers = copied_[&from];
  numbers.resize(from.point_count(), no_row);
  const auto copy_points = [&](const auto& points, Lists& to) {
    for (const std::size_t point : points) {
      if (numbers[point] == no_row) numbers[point] = add_point(from.point(point));
      to.items.push_back(numbers[point]);
    }
  };

  Corners corners = corners_of(from, cell);
  CellType type{};
  if (const auto* mesh = std::get_if<Mesh>(&from.shape)) {
    type = kind_of_cell(mesh->cell_types.values<std::uint8_t>()[cell]).linear;
    if (type == CellType::polyhedron) {
      for (const std::uint32_t face : list_at(mesh->cell_faces, cell)) {
        cell_faces_.items.push_back(static_cast<std::uint32_t>(face_points_.ends.size()));
        copy_points(list_at(mesh->face_points, face), face_points_);
        face_points_.close();
      }
    }
  } else {
    // A grid may be sheared, which a voxel may not.
    for (std::size_t i = 2; i < corners.size(); i += 4) std::swap(corners[i], corners[i + 1]);
    constexpr auto line = static_cast<CellType>(3);
    type = corners.size() == 8 ? CellType::hexahedron : corners.size() == 4 ? CellType::quad : line;
  }
  copy_points(corners, cell_points_);
  end_cell(type);
}

void MeshBuilder::join_points() {
  const PointIndex index(points_);
  std::vector<std::uint32_t> numbers(points_.size(), no_row);
  std::vector<Vec3> distinct;
  for (std::size_t i = 0; i < points_.size(); ++i) {
    if (numbers[i] != no_row) continue;
    index.find(points_[i], 0, [&](Row same) { numbers[same] = static_cast<Row>(distinct.size()); });
    distinct.push_back(points_[i]);
  }
  points_ = std::move(distinct);
  copied_.clear();
  for (Lists* lists : {&cell_points_, &face_points_}) {
    for (std::uint32_t& point : lists->items) point = numbers[point];
  }
}

std::shared_ptr<const Geometry> MeshBuilder::finish() const {
  Mesh mesh{array_of_vectors(points_), array_of(types_), cell_points_.finish()};
  if (!face_points_.ends.empty()) {
    mesh.cell_faces = cell_faces_.finish();
    mesh.face_points = face_points_.finish();
  }
  return std::make_shared<Geometry>(Geometry{std::move(mesh)});
}

Array array_of_vectors(std::span<const Vec3> vectors) {
  const Buffer<double> values(3 * vectors.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = vectors[i / 3][i % 3];
  return Array::of(values, 3);
}

}  // namespace codims::tracing
