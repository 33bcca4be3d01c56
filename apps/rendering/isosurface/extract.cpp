// Marching cubes on one bit for each point. A first pass counts the vertices and triangles of each
// row of points, so that in the second all rows can be written in place, at once and in a fixed
// order.
#include "apps/rendering/isosurface/extract.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <codims/error.hpp>
#include <cstring>
#include <mutex>

#include "apps/rendering/isosurface/crossings.hpp"
#include "apps/rendering/isosurface/cube_cases.hpp"
#include "apps/rendering/isosurface/sides.hpp"

namespace codims {
namespace {

// A row of points owns the edges that start at them, and the cells whose first corners they are.
class PointRow {
 public:
  PointRow(const Sides& sides, const Index3& size, std::size_t y, std::size_t z)
      : points_(size[0]) {
    // Past the block's end a point is its own neighbour, so no edge to there is crossed.
    const std::size_t up_y = y + 1 < size[1] ? 1 : 0;
    const std::size_t up_z = z + 1 < size[2] ? size[1] : 0;
    const std::size_t own = y + z * size[1];
    cells = up_y != 0 && up_z != 0 ? points_ - 1 : 0;
    numbers = {own, own + up_y, own + up_z, own + up_y + up_z};
    for (std::size_t i = 0; i < 4; ++i) {
      bits_[i] = sides.row(numbers[i]);
      found_ |= sides.found_in(numbers[i]);
    }
  }

  bool meets_surface() const { return found_ == Sides::both; }

  // Calls `visit(x, inside_corners)` for each point whose cube has corners on both sides.
  template <class Visit>
  void each_crossed_cube(Visit visit) const {
    for (std::size_t w = 0; 64 * w < points_; ++w) {
      std::uint64_t any = 0;
      std::uint64_t all = ~any;
#pragma GCC unroll 4
      for (const std::uint64_t* row : bits_) {
        const std::uint64_t ahead = row[w] >> 1 | row[w + 1] << 63;
        any |= row[w] | ahead;
        all &= row[w] & ahead;
      }
      std::uint64_t mixed = any & ~all;
      if (w == points_ / 64) mixed &= (std::uint64_t{1} << points_ % 64) - 1;
      for (; mixed != 0; mixed &= mixed - 1) {
        const std::size_t x = 64 * w + std::countr_zero(mixed);
        visit(x, pair(0, x) | pair(1, x) << 2 | pair(2, x) << 4 | pair(3, x) << 6);
      }
    }
  }

  std::array<std::size_t, 4> numbers;  // of this row, and of those at y + 1, z + 1 and both
  std::size_t cells;                   // the cubes that lie within the block

 private:
  unsigned pair(std::size_t row, std::size_t x) const {
    std::uint32_t near = 0;
    std::memcpy(&near, reinterpret_cast<const char*>(bits_[row]) + x / 8, sizeof near);
    return near >> x % 8 & 3;
  }

  std::array<const std::uint64_t*, 4> bits_;
  std::size_t points_;
  std::uint8_t found_ = 0;
};

template <class T>
Buffer<T> buffer_of(const std::vector<T>& values) {
  Buffer<T> buffer(values.size());
  std::copy(values.begin(), values.end(), buffer.begin());
  return buffer;
}

// Takes out the vertices that have no place, their triangles, and the vertices left without any.
void remove_gaps(Surface& surface) {
  std::vector<Surface::Triangle> triangles;
  std::vector<std::uint32_t> numbers(surface.vertices.size());  // from 1; 0 if it goes
  for (const Surface::Triangle& triangle : surface.triangles) {
    const auto is_gap = [&](std::uint32_t v) { return std::isnan(surface.vertices[v].offset[0]); };
    if (std::any_of(triangle.begin(), triangle.end(), is_gap)) continue;
    triangles.push_back(triangle);
    for (const std::uint32_t vertex : triangle) numbers[vertex] = 1;
  }
  std::vector<Surface::Vertex> vertices;
  for (std::size_t vertex = 0; vertex < numbers.size(); ++vertex) {
    if (numbers[vertex] == 0) continue;
    vertices.push_back(surface.vertices[vertex]);
    numbers[vertex] = vertices.size();
  }
  for (Surface::Triangle& triangle : triangles) {
    for (std::uint32_t& vertex : triangle) vertex = numbers[vertex] - 1;
  }
  std::vector<Surface::SeamVertex> seam;
  for (const auto& [vertex, edge, outward] : surface.seam) {
    if (numbers[vertex] != 0) seam.push_back({numbers[vertex] - 1U, edge, outward});
  }
  surface.vertices = buffer_of(vertices);
  surface.triangles = buffer_of(triangles);
  surface.seam = buffer_of(seam);
}

class Extraction {
 public:
  Extraction(const Block& block, Surface& surface, const std::function<void()>& check_cancelled)
      : surface_(surface),
        check_cancelled_(check_cancelled),
        size_(subgrid(block.grid(), block.extent()).size),
        crossings_(block, surface),
        sides_(block, surface.source.value),
        starts_(size_[1] * size_[2]) {}

  void run() {
    std::fill(starts_.begin(), starts_.end(), Start{});
    for_rows([&](const PointRow& row, std::size_t, std::size_t, Task&) { count(row); });
    allot();
    for_rows([&](const PointRow& row, std::size_t y, std::size_t z, Task& task) {
      fill(row, y, z, task);
    });
    std::sort(notes_.seam.begin(), notes_.seam.end(),
              [](const auto& a, const auto& b) { return a.vertex < b.vertex; });
    surface_.seam = buffer_of(notes_.seam);
    if (notes_.gaps) remove_gaps(surface_);
  }

 private:
  // A row's first vertex on the edges along each axis, and its first triangle. Until `allot`, how
  // many it has.
  struct Start {
    std::array<std::uint32_t, 3> vertex;
    std::size_t triangle;
  };
  struct Task {
    Buffer<std::uint32_t> xs;  // of a row's crossed edges, with a row's worth for each axis
    Crossings::Notes notes = {};
  };

  template <class Work>
  void for_rows(Work work) {
    const tbb::blocked_range<std::size_t> all(0, starts_.size(), 1 + (1 << 16) / size_[0]);
    tbb::parallel_for(all, [&](const auto& rows) {
      Task task = {Buffer<std::uint32_t>(3 * size_[0])};
      for (std::size_t number = rows.begin(); number < rows.end(); ++number) {
        const std::size_t y = number % size_[1];
        const std::size_t z = number / size_[1];
        if (y == 0) check_cancelled_();
        if (const PointRow row(sides_, size_, y, z); row.meets_surface()) work(row, y, z, task);
      }
      const std::lock_guard lock(notes_mutex_);
      notes_.seam.insert(notes_.seam.end(), task.notes.seam.begin(), task.notes.seam.end());
      notes_.gaps = notes_.gaps || task.notes.gaps;
    });
  }

  void count(const PointRow& row) {
    Start counts = {};
    row.each_crossed_cube([&](std::size_t x, unsigned inside) {
      const CubeCase& cube = cases_[inside];
#pragma GCC unroll 3
      for (std::size_t axis = 0; axis < 3; ++axis) counts.vertex[axis] += cube.crosses[4 * axis];
      if (x < row.cells) counts.triangle += cube.triangle_count;
    });
    starts_[row.numbers[0]] = counts;
  }

  void allot() {
    std::size_t vertices = 0;
    std::size_t triangles = 0;
    for (Start& start : starts_) {
      for (std::uint32_t& vertex : start.vertex) vertices += std::exchange(vertex, vertices);
      triangles += std::exchange(start.triangle, triangles);
    }
    if (vertices > Surface::max_vertices) {
      throw Error(ErrorKind::resource,
                  fmt::format("the surface has {} vertices, and the limit is {}", vertices,
                              Surface::max_vertices));
    }
    surface_.vertices = Buffer<Surface::Vertex>(vertices);
    surface_.triangles = Buffer<Surface::Triangle>(triangles);
  }

  // Every crossed edge belongs to a crossed cube, so counting along the cubes numbers the vertices.
  void fill(const PointRow& row, std::size_t y, std::size_t z, Task& task) const {
    const auto start = [&](std::size_t i, std::size_t axis) {
      return starts_[row.numbers[i]].vertex[axis];
    };
    // The edges at the far end of a cell along x follow those at the near end.
    std::array<std::uint32_t, 12> on_edge = {start(0, 0), start(1, 0), start(2, 0), start(3, 0),
                                             start(0, 1), 0,           start(2, 1), 0,
                                             start(0, 2), 0,           start(1, 2), 0};
    const std::size_t second = crossings_.mirrored() ? 2 : 1;
    Surface::Triangle* out = &surface_.triangles[starts_[row.numbers[0]].triangle];
    const auto xs = [&](std::size_t axis) { return &task.xs[axis * size_[0]]; };
    std::array<std::uint32_t*, 3> xs_end = {xs(0), xs(1), xs(2)};
    row.each_crossed_cube([&](std::size_t x, unsigned inside) {
      const CubeCase& cube = cases_[inside];
#pragma GCC unroll 3
      for (std::size_t axis = 0; axis < 3; ++axis) {
        *xs_end[axis] = x;
        xs_end[axis] += cube.crosses[4 * axis];
      }
      if (x >= row.cells) return;
      crossings_.prefetch({x, y, z});
#pragma GCC unroll 4
      for (std::size_t e = 4; e < 12; e += 2) on_edge[e + 1] = on_edge[e] + cube.crosses[e];
      for (const auto& edges : std::span(cube.triangles).first(cube.triangle_count)) {
        *out++ = {on_edge[edges[0]], on_edge[edges[second]], on_edge[edges[3 - second]]};
      }
#pragma GCC unroll 4
      for (std::size_t e = 0; e < 4; ++e) {
        on_edge[e] += cube.crosses[e];
        on_edge[4 + 2 * e] = on_edge[5 + 2 * e];
      }
    });
    for (std::size_t axis = 0; axis < 3; ++axis) {
      crossings_.place(axis, {xs(axis), xs_end[axis]}, y, z, start(0, axis), task.notes);
    }
  }

  const std::array<CubeCase, 256>& cases_ = cube_cases();
  Surface& surface_;
  const std::function<void()>& check_cancelled_;
  Index3 size_;
  Crossings crossings_;
  Sides sides_;
  Buffer<Start> starts_;
  std::mutex notes_mutex_;
  Crossings::Notes notes_;
};

}  // namespace

std::shared_ptr<const Surface> extract_isosurface(const Block& block, double value,
                                                  const std::function<void()>& check_cancelled) {
  auto surface = std::make_shared<Surface>();
  surface->source = {block.grid(), value, block.cut().count()};
  surface->block_id = block.id();
  if (const auto& deferred = block.deferred()) {
    const auto& range = deferred->range;
    if (!range || range->back() < value || range->front() >= value) return surface;
  }
  Extraction(block, *surface, check_cancelled).run();
  return surface;
}

}  // namespace codims
