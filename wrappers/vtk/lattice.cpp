#include <algorithm>

#include "wrappers/parallel.hpp"
#include "wrappers/vtk/piece.hpp"

namespace codims::vtk {
namespace {

// How far apart the indices of neighbouring points are, along each axis that is not flat.
std::vector<std::size_t> strides_of(const Piece& piece) {
  std::vector<std::size_t> strides;
  std::size_t stride = 1;
  for (const std::size_t size : piece.lattice) {
    if (size > 1) strides.push_back(stride);
    stride *= size;
  }
  return strides;
}

template <class Real>
Array rectilinear_points(const Piece& piece) {
  std::array<Array, 3> axes;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    axes[axis] = piece.coordinates[axis].read(piece.lattice[axis]).as(scalar_type_of<Real>());
  }
  const Buffer<Real> points(3 * piece.point_count);
  Real* out = points.data();
  for (const Real z : axes[2].values<Real>()) {
    for (const Real y : axes[1].values<Real>()) {
      for (const Real x : axes[0].values<Real>())
        out = std::copy_n(std::array{x, y, z}.data(), 3, out);
    }
  }
  return Array::of(points, 3);
}

Array lattice_points(const Piece& piece) {
  if (piece.kind == Piece::Kind::curvilinear) return piece.coordinates[0].read(piece.point_count);
  if (piece.kind == Piece::Kind::rectilinear) {
    const bool single =
        std::all_of(piece.coordinates.begin(), piece.coordinates.end(),
                    [](const StoredArray& axis) { return axis.type == ScalarType::float32; });
    return single ? rectilinear_points<float>(piece) : rectilinear_points<double>(piece);
  }
  const Geometry grid{read_grid({&piece, 1})};
  const Buffer<double> points(3 * piece.point_count);
  for (std::size_t i = 0; i < piece.point_count; ++i) {
    const Vec3 point = grid.point(i);
    for (std::size_t axis = 0; axis < 3; ++axis) points[3 * i + axis] = point[axis];
  }
  return Array::of(points, 3);
}

}  // namespace

std::uint8_t lattice_cell_type(const Piece& piece) {
  const auto solid =
      piece.kind == Piece::Kind::rectilinear ? CellType::voxel : CellType::hexahedron;
  const std::array by_dimension = {CellType{1}, CellType{3}, CellType::quad, solid};
  return static_cast<std::uint8_t>(by_dimension[strides_of(piece).size()]);
}

Mesh lattice_mesh(const Piece& piece) {
  const Array points = lattice_points(piece);
  const std::uint8_t type = lattice_cell_type(piece);
  std::vector<std::size_t> corners = {0};
  for (const std::size_t stride : strides_of(piece)) {
    for (std::size_t i = 0, count = corners.size(); i < count; ++i) {
      corners.push_back(corners[i] + stride);
    }
    // Only a voxel's corners do not go around its faces.
    if (corners.size() == 4 && CellType{type} != CellType::voxel) std::swap(corners[2], corners[3]);
  }

  const Buffer<std::uint8_t> types(piece.cell_count);
  const Buffer<std::uint32_t> ends(piece.cell_count);
  const Buffer<std::uint32_t> items(piece.cell_count * corners.size());
  const std::array<std::size_t, 3>& size = piece.lattice;
  const std::size_t across = std::max<std::size_t>(size[0] - 1, 1);
  const std::size_t rows = std::max<std::size_t>(size[1] - 1, 1);
  for_blocks(piece.cell_count / across, 256, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      const std::size_t first_point = (row / rows * size[1] + row % rows) * size[0];
      for (std::size_t i = 0; i < across; ++i) {
        const std::size_t cell = row * across + i;
        std::size_t at = cell * corners.size();
        for (const std::size_t corner : corners) {
          items[at++] = static_cast<std::uint32_t>(first_point + i + corner);
        }
        ends[cell] = static_cast<std::uint32_t>(at);
        types[cell] = type;
      }
    }
  });
  return {points, Array::of(types), {Array::of(ends), Array::of(items)}};
}

}  // namespace codims::vtk
