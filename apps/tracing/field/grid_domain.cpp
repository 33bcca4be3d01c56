#include "apps/tracing/field/grid_domain.hpp"

#include <fmt/core.h>

#include <codims/error.hpp>

#include "apps/tracing/field/plane.hpp"

namespace codims::tracing {

// The kernel counts cells in floats.
constexpr std::size_t longest_axis = std::size_t{1} << 24;

static UniformGrid evened_out(const GridPlanes& planes) {
  const auto& [x, y, z] = planes;
  const auto step = [](const std::vector<double>& along) {
    return (along.back() - along.front()) / static_cast<double>(along.size() - 1);
  };
  return {{x.size(), y.size(), z.size()},
          {x[0], y[0], z[0]},
          {{{step(x), 0, 0}, {0, step(y), 0}, {0, 0, step(z)}}}};
}

GridDomain::GridDomain(GridPlanes planes, ScalarType stored, const std::string& path)
    : GridDomain(Geometry{evened_out(planes)}, path) {
  planes_ = std::move(planes);
  tolerance_ =
      rounding_of(stored, {origin_, position({axes_[0].cells, axes_[1].cells, axes_[2].cells})});
}

GridDomain::GridDomain(const Geometry& geometry, const std::string& path) {
  const auto& grid = std::get<UniformGrid>(geometry.shape);
  if (*std::max_element(grid.size.begin(), grid.size.end()) > longest_axis) {
    throw Error(ErrorKind::data,
                fmt::format("\"{}\" has more than {} points along an axis, too many to trace", path,
                            longest_axis));
  }
  origin_ = grid.origin;
  const auto [low, high] = geometry.bounds();
  width_ = largest_component(high - low);
  tolerance_ = 8 * std::numeric_limits<double>::epsilon() * Box{low, high}.magnitude();

  // Files often give a flat axis no spacing.
  std::array<Vec3, 3> steps = grid.axes;
  const auto across = [&](std::size_t a) { return cross(steps[(a + 1) % 3], steps[(a + 2) % 3]); };
  for (std::size_t a = 0; a < 3; ++a) {
    if (grid.size[a] == 1 && steps[a] == Vec3{}) steps[a] = unit(across(a));
  }
  const double volume = dot(steps[0], across(0));
  if (!std::isnormal(volume)) {
    throw Error(ErrorKind::data, fmt::format("the cells of \"{}\" have no volume", path),
                "check the grid's spacing and direction");
  }
  std::int64_t stride = 1;
  for (std::size_t a = 0; a < 3; ++a) {
    const auto points = static_cast<std::int64_t>(grid.size[a]);
    axes_[a] = points == 1 ? Axis{steps[a], {}, 1, 0}
                           : Axis{steps[a], (1 / volume) * across(a), points - 1, stride};
    stride *= points;
  }
}

double GridDomain::cells_before(Vec3 point, std::size_t axis) const {
  if (is_uniform()) return index_of(point, axis);
  const std::vector<double>& planes = planes_[axis];
  const double direction = std::copysign(1.0, axes_[axis].step[axis]);
  const auto after = std::partition_point(planes.begin() + 1, planes.end() - 1, [&](double plane) {
    return direction * (point[axis] - plane) >= 0;
  });
  return static_cast<double>(after - 1 - planes.begin()) +
         (point[axis] - after[-1]) / (after[0] - after[-1]);
}

Vec3 GridDomain::position(const Indices& point) const {
  if (!is_uniform()) return {planes_[0][point[0]], planes_[1][point[1]], planes_[2][point[2]]};
  Vec3 sum = origin_;
  for (std::size_t a = 0; a < 3; ++a) sum = sum + static_cast<double>(point[a]) * axes_[a].step;
  return sum;
}

CellIndex GridDomain::nearest_cell(Vec3 point) const {
  CellIndex cell = 0;
  for (std::size_t a = 0; a < 3; ++a) {
    const Axis& axis = axes_[a];
    const double index = std::min(cells_before(point, a), static_cast<double>(axis.cells - 1));
    if (index > 0) cell += static_cast<std::int64_t>(index) * axis.stride;
  }
  return cell;
}

GridDomain::Depth GridDomain::depth_behind(std::size_t side, Vec3 point) const {
  const std::size_t a = side % 3;
  if (is_uniform()) {
    const double index = index_of(point, a);
    return {side < 3 ? index : static_cast<double>(axes_[a].cells) - index,
            1 / length(axes_[a].gradient)};
  }
  const double wall = side < 3 ? planes_[a].front() : planes_[a].back();
  const double inward = (side < 3 ? planes_[a][1] : planes_[a].end()[-2]) - wall;
  return {(point[a] - wall) / inward, std::abs(inward)};
}

CellIndex GridDomain::find_within(Vec3 point, double slack, double distance) const {
  for (std::size_t side = 0; side < 6; ++side) {
    const Depth depth = depth_behind(side, point);
    if (!(depth.share >= -slack - distance / depth.height)) return no_cell;
  }
  return nearest_cell(point);
}

CellIndex GridDomain::find(Vec3 point) const {
  // Spacings are often written with few digits, and their error adds up along an axis. Otherwise
  // the margin need only take in all that the kernels, which round more, count as inside.
  const auto longest = std::max({axes_[0].cells, axes_[1].cells, axes_[2].cells});
  const double slack = cell_slack * (is_uniform() ? static_cast<double>(longest) : 8);
  return find_within(point, slack, tolerance_);
}

CellIndex GridDomain::find_strictly(Vec3 point) const { return find_within(point, 0, 0); }

Leg GridDomain::walk(CellIndex /*cell*/, Vec3 from, Vec3 to) const {
  constexpr std::array<unsigned, 6> corners{0x55, 0x33, 0x0f, 0xaa, 0xcc, 0xf0};
  Leg leg{Leg::arrived, no_cell};
  std::size_t way_out = 0;
  for (std::size_t side = 0; side < 6; ++side) {
    const Depth end = depth_behind(side, to);
    if (!(end.share < -cell_slack)) continue;
    const double start = std::max(depth_behind(side, from).share, 0.0);
    const double fraction = start / (start - end.share);
    if (leg.end == Leg::at_boundary && fraction >= leg.fraction) continue;
    const Vec3 normal = (side < 3 ? -1 : 1) * unit(axes_[side % 3].gradient);
    leg = {Leg::at_boundary, no_cell, fraction, normal, end.height, corners[side]};
    way_out = side;
  }
  leg.cell = nearest_cell(between(from, to, leg.fraction));
  leg.face = face_of(leg.cell, way_out);
  return leg;
}

GridDomain::Indices GridDomain::indices_of(CellIndex cell) const {
  Indices indices{};
  for (std::size_t a = 3; a-- > 0;) {
    if (axes_[a].stride == 0) continue;
    indices[a] = cell / axes_[a].stride;
    cell %= axes_[a].stride;
  }
  return indices;
}

std::array<double, 3> GridDomain::fractions(CellIndex cell, Vec3 point) const {
  const Indices indices = indices_of(cell);
  std::array<double, 3> along{};
  for (std::size_t a = 0; a < 3; ++a) {
    along[a] = std::clamp(cells_before(point, a) - static_cast<double>(indices[a]), 0.0, 1.0);
  }
  return along;
}

Stencil GridDomain::stencil(CellIndex cell, Vec3 point) const {
  const std::array<double, 3> along = fractions(cell, point);
  Stencil stencil{1, {static_cast<std::size_t>(cell)}, {1}};
  for (std::size_t a = 0; a < 3; ++a) {
    for (std::size_t i = 0; i < stencil.size; ++i) {
      stencil.points[i + stencil.size] = stencil.points[i] + axes_[a].stride;
      stencil.weights[i + stencil.size] = stencil.weights[i] * along[a];
      stencil.weights[i] *= 1 - along[a];
    }
    stencil.size *= 2;
  }
  return stencil;
}

std::vector<std::uint32_t> GridDomain::points_of_face(FaceIndex face) const {
  const std::size_t side = side_of(face);
  const std::int64_t first = cell_with(face) + (side >= 3 ? axes_[side % 3].stride : 0);
  const std::int64_t u = axes_[(side + 1) % 3].stride;
  const std::int64_t v = axes_[(side + 2) % 3].stride;
  std::vector<std::uint32_t> points;
  for (const std::int64_t shift : {std::int64_t{0}, u, v, u + v}) {
    points.push_back(static_cast<std::uint32_t>(first + shift));
  }
  return points;
}

std::vector<OuterFace> GridDomain::outer_faces() const {
  std::vector<OuterFace> faces;
  for (std::size_t side = 0; side < 6; ++side) {
    const Axis& across = axes_[side % 3];
    const Axis& u = axes_[(side + 1) % 3];
    const Axis& v = axes_[(side + 2) % 3];
    if (across.stride == 0) continue;
    const bool high = side >= 3;
    const std::int64_t layer = high ? (across.cells - 1) * across.stride : 0;
    for (std::int64_t i = 0; i < u.cells * v.cells; ++i) {
      const CellIndex cell = layer + i % u.cells * u.stride + i / u.cells * v.stride;
      const CellIndex first = high ? cell + across.stride : cell;
      const Vec3 centre = between(position(indices_of(first)),
                                  position(indices_of(first + u.stride + v.stride)), 0.5);
      faces.push_back({static_cast<std::size_t>(id_in_file(cell)),
                       points_of_face(face_of(cell, side)), centre,
                       (high ? 1 : -1) * unit(across.gradient)});
    }
  }
  return faces;
}

std::int64_t GridDomain::id_in_file(CellIndex cell) const {
  const Indices at = indices_of(cell);
  return at[0] + axes_[0].cells * (at[1] + axes_[1].cells * at[2]);
}

}  // namespace codims::tracing
