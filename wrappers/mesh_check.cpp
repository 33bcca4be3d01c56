#include "wrappers/mesh_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "wrappers/cell_kinds.hpp"
#include "wrappers/parallel.hpp"
#include "wrappers/reading.hpp"

namespace codims {
namespace {

constexpr std::size_t check_block = 1 << 18;

std::size_t list_size(std::span<const std::uint32_t> ends, std::size_t list) {
  return ends[list] - (list == 0 ? 0 : ends[list - 1]);
}

// Throws through `refuse` for the first index that is `wrong`. The test of a whole block has no
// early exit, so that it vectorizes.
template <class Wrong, class Refuse>
void check_all(std::size_t first, std::size_t count, Wrong wrong, Refuse refuse) {
  for_blocks(count, check_block, [&](std::size_t begin, std::size_t end) {
    begin = std::max(begin, first);
    unsigned any = 0;
    for (std::size_t i = begin; i < end; ++i) any |= static_cast<unsigned>(wrong(i));
    if (any == 0) return;
    while (!wrong(begin)) ++begin;
    refuse(begin);
  });
}

template <class Real>
void check_points(const std::string& path, std::span<const Real> coordinates) {
  check_all(
      0, coordinates.size(), [=](std::size_t i) { return !std::isfinite(coordinates[i]); },
      [&](std::size_t i) {
        bad_file(path, fmt::format("point {} has the coordinate {}", i / 3, coordinates[i]));
      });
}

void check_lists(const std::string& path, const IndexLists& lists, std::string_view list_name,
                 std::string_view item_name, std::size_t item_count) {
  const auto ends = lists.ends.values<std::uint32_t>();
  const auto items = lists.items.values<std::uint32_t>();
  check_all(
      1, ends.size(), [=](std::size_t i) { return ends[i] < ends[i - 1]; },
      [&](std::size_t i) {
        bad_file(path, fmt::format("the offsets run backward at {} {}", list_name, i));
      });
  const std::size_t listed = ends.empty() ? 0 : ends.back();
  if (listed != items.size()) {
    bad_file(path,
             fmt::format("the offsets of the {}s call for {} indices of {}s, but there are {}",
                         list_name, listed, item_name, items.size()));
  }
  const auto limit = static_cast<std::uint32_t>(item_count);
  check_all(
      0, items.size(), [=](std::size_t i) { return items[i] >= limit; },
      [&](std::size_t i) {
        bad_file(path,
                 fmt::format("{} {} uses a {} that is not among the {} of the mesh", list_name,
                             std::upper_bound(ends.begin(), ends.end(), i) - ends.begin(),
                             item_name, item_count));
      });
}

void check_corners(const std::string& path, const Mesh& mesh) {
  const auto types = mesh.cell_types.values<std::uint8_t>();
  const auto ends = mesh.cell_points.ends.values<std::uint32_t>();
  check_all(
      0, types.size(),
      [=](std::size_t cell) {
        const std::size_t needed = kind_of_cell(types[cell]).points;
        return needed != 0 && needed != list_size(ends, cell);
      },
      [&](std::size_t cell) {
        bad_file(path, fmt::format("cell {} has {} points, but a {} has {}", cell,
                                   list_size(ends, cell), cell_type_name(CellType{types[cell]}),
                                   kind_of_cell(types[cell]).points));
      });
}

void check_polyhedra(const std::string& path, const Mesh& mesh) {
  const auto types = mesh.cell_types.values<std::uint8_t>();
  const auto face_ends = mesh.face_points.ends.values<std::uint32_t>();
  check_lists(path, mesh.face_points, "face", "point", mesh.points.tuples);
  check_lists(path, mesh.cell_faces, "cell", "face", face_ends.size());
  const auto cell_ends = mesh.cell_faces.ends.values<std::uint32_t>();
  check_all(
      0, types.size(),
      [=](std::size_t cell) {
        const std::size_t faces = list_size(cell_ends, cell);
        return CellType{types[cell]} == CellType::polyhedron ? faces < 4 : faces != 0;
      },
      [&](std::size_t cell) {
        bad_file(path,
                 fmt::format("cell {} is a {} and lists {} faces", cell,
                             cell_type_name(CellType{types[cell]}), list_size(cell_ends, cell)));
      });
  check_all(
      0, face_ends.size(), [=](std::size_t face) { return list_size(face_ends, face) < 3; },
      [&](std::size_t face) {
        bad_file(path, fmt::format("face {} has fewer than three points", face));
      });
}

}  // namespace

void check_mesh(const std::string& path, const Mesh& mesh) {
  if (mesh.points.type == ScalarType::float32)
    check_points(path, mesh.points.values<float>());
  else
    check_points(path, mesh.points.values<double>());
  check_lists(path, mesh.cell_points, "cell", "point", mesh.points.tuples);
  check_corners(path, mesh);
  if (mesh.cell_faces.ends.tuples != 0) check_polyhedra(path, mesh);
}

}  // namespace codims
