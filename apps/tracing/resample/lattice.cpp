#include "apps/tracing/resample/lattice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <codims/error.hpp>

#include "apps/tracing/field/plane.hpp"
#include "apps/tracing/field/traced_cells.hpp"

namespace codims::tracing {
namespace {

using Frame = std::array<Vec3, 3>;
using Counts = std::array<std::size_t, 3>;

constexpr Frame world_axes = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

// Fewer points show as stairs on curved walls, and more take longer than the picture.
constexpr std::size_t fewest_points = 1 << 21;
constexpr std::size_t fewest_in_slice = 1 << 19;
constexpr std::size_t most_points = 1 << 24;
constexpr std::size_t points_per_cell = 8;
constexpr std::size_t longest_usual_side = 1024;

// A field is linear across one layer, so two slices hold all of it. They lie this share inside, as
// a point on a face takes the slow search.
constexpr double layer_inset = 1e-3;

constexpr double point_limit = 0x1p36;

std::optional<Plane> plane_if_flat(const Geometry& geometry, const std::string& path) {
  const auto refusal = [&] {
    return Error(ErrorKind::data, fmt::format("\"{}\" cannot be made a volume", path),
                 "that needs solid cells, or 2-D cells that lie in one plane");
  };
  if (const auto* grid = std::get_if<UniformGrid>(&geometry.shape)) {
    std::vector<Vec3> sides;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (grid->size[axis] > 1) sides.push_back(unit(grid->axes[axis]));
    }
    if (sides.size() < 2) throw refusal();
    if (sides.size() == 3) return std::nullopt;
    return Plane{grid->origin, unit(cross(sides[0], sides[1]))};
  }
  const int dimension = dimension_of(std::get<Mesh>(geometry.shape));
  if (dimension == 3) return std::nullopt;
  if (dimension < 2) throw refusal();
  check_traceable(geometry, path);
  try {
    return plane_of(geometry, path);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::data) throw;
    throw refusal();
  }
}

// The normal takes the place of the axis that is nearest to it, which is returned.
std::size_t turn_into_plane(Frame& frame, Vec3 normal) {
  std::size_t across = 0;
  while (std::abs(normal[across]) < largest_component(normal)) ++across;
  const Vec3 next = frame[(across + 1) % 3];
  frame[across] = std::copysign(1.0, normal[across]) * normal;
  frame[(across + 1) % 3] = unit(next - dot(next, normal) * normal);
  frame[(across + 2) % 3] = cross(frame[across], frame[(across + 1) % 3]);
  return across;
}

// In the frame's coordinates.
Box extent_of(const Geometry& geometry, const Frame& frame) {
  if (frame == world_axes) {
    const auto [low, high] = geometry.bounds();
    return {low, high};
  }
  Box box;
  for (std::size_t i = 0, count = geometry.point_count(); i < count; ++i) {
    const Vec3 point = geometry.point(i);
    box.include(Vec3{dot(point, frame[0]), dot(point, frame[1]), dot(point, frame[2])});
  }
  return box;
}

Geometry corners_of_box(const Box& box) {
  const auto [x, y, z] = box.high - box.low;
  return {UniformGrid{{2, 2, 2}, box.low, {{{x, 0, 0}, {0, y, 0}, {0, 0, z}}}}};
}

// The axis across a mesh that is one layer of prisms, as a 2-D case of OpenFOAM is.
std::optional<std::size_t> layer_axis(const Geometry& geometry, const Box& bounds) {
  const auto* mesh = std::get_if<Mesh>(&geometry.shape);
  if (mesh == nullptr) return std::nullopt;
  for (const std::uint8_t type : types_in(*mesh)) {
    if (CellType{type} == CellType::tetrahedron || CellType{type} == CellType::pyramid)
      return std::nullopt;
  }
  const Vec3 sides = bounds.high - bounds.low;
  std::vector<std::size_t> axes = {0, 1, 2};
  for (std::size_t i = 0; i < geometry.point_count() && !axes.empty(); ++i) {
    const Vec3 offset = geometry.point(i) - bounds.low;
    std::erase_if(axes, [&](std::size_t axis) {
      return std::min(offset[axis], sides[axis] - offset[axis]) > layer_inset / 2 * sides[axis];
    });
  }
  if (axes.size() != 1 || 2 * sides[axes[0]] > largest_component(sides)) return std::nullopt;
  return axes[0];
}

// Voxels are as near to cubes as whole numbers allow.
Counts counts_for(const std::array<double, 3>& sides, std::size_t along_longest) {
  const double longest = *std::max_element(sides.begin(), sides.end());
  Counts counts{1, 1, 1};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (sides[axis] == 0) continue;
    const double steps = sides[axis] / longest * static_cast<double>(along_longest - 1);
    counts[axis] += std::max<std::size_t>(std::llround(steps), 1);
  }
  return counts;
}

double product_of(const Counts& counts) {
  return static_cast<double>(counts[0]) * static_cast<double>(counts[1] * counts[2]);
}

Counts usual_counts(std::array<double, 3> sides, std::size_t cells,
                    std::optional<std::size_t> layer) {
  const auto wanted = static_cast<double>(
      std::clamp(points_per_cell * cells, layer ? fewest_in_slice : fewest_points, most_points));
  if (layer) sides[*layer] = 0;
  std::size_t along_longest = longest_usual_side;
  while (product_of(counts_for(sides, along_longest)) > wanted) --along_longest;
  Counts counts = counts_for(sides, along_longest);
  if (layer) counts[*layer] = 2;
  return counts;
}

Counts wished_counts(const std::array<double, 3>& sides, const std::vector<std::size_t>& wish) {
  Counts counts = counts_for(sides, wish[0]);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::size_t count = wish[axis % wish.size()];
    if (sides[axis] == 0) continue;
    if (count < 2) throw Error(ErrorKind::query, "a resolution must be at least 2");
    if (wish.size() > 1) counts[axis] = count;
  }
  if (product_of(counts) > point_limit) {
    throw Error(ErrorKind::resource, fmt::format("a resolution of {} is more than {} points",
                                                 fmt::join(counts, "x"), point_limit));
  }
  return counts;
}

}  // namespace

UniformGrid lattice_over(const Geometry& geometry, const LatticeWish& wish,
                         const std::string& path) {
  const std::optional<Plane> plane = plane_if_flat(geometry, path);
  Frame frame = world_axes;
  const std::size_t across = plane ? turn_into_plane(frame, plane->normal) : frame.size();
  Box box = extent_of(wish.box ? corners_of_box(*wish.box) : geometry, frame);
  const bool is_usual = !plane && !wish.box && wish.resolution.empty();
  const std::optional<std::size_t> layer = is_usual ? layer_axis(geometry, box) : std::nullopt;
  if (layer) {
    const Vec3 inset = layer_inset * (box.high - box.low)[*layer] * frame[*layer];
    box = {box.low + inset, box.high - inset};
  }

  std::array<double, 3> sides{};
  UniformGrid lattice{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const bool flat = plane && axis == across;
    sides[axis] = flat ? 0 : box.high[axis] - box.low[axis];
    lattice.origin =
        lattice.origin + (flat ? dot(plane->point, frame[axis]) : box.low[axis]) * frame[axis];
  }
  if (!std::isnormal(sides[0] + sides[1] + sides[2])) {
    throw Error(ErrorKind::data, fmt::format("the box to resample in \"{}\" is empty", path));
  }
  lattice.size = wish.resolution.empty() ? usual_counts(sides, geometry.cell_count(), layer)
                                         : wished_counts(sides, wish.resolution);
  const std::size_t longest = std::max_element(sides.begin(), sides.end()) - sides.begin();
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::size_t like = lattice.size[axis] > 1 ? axis : longest;
    lattice.axes[axis] = sides[like] / static_cast<double>(lattice.size[like] - 1) * frame[axis];
  }
  return lattice;
}

}  // namespace codims::tracing
