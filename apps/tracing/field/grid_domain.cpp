#include "apps/tracing/field/grid_domain.hpp"

#include <fmt/core.h>

#include <codims/error.hpp>

namespace codims::tracing {

// The kernel counts cells in floats.
constexpr std::size_t longest_axis = std::size_t{1} << 24;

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

CellIndex GridDomain::nearest_cell(Vec3 point) const {
  CellIndex cell = 0;
  for (const Axis& axis : axes_) {
    const double index = std::min(index_of(point, axis), static_cast<double>(axis.cells - 1));
    if (index > 0) cell += static_cast<std::int64_t>(index) * axis.stride;
  }
  return cell;
}

CellIndex GridDomain::find_within(Vec3 point, double slack, double distance) const {
  for (const Axis& axis : axes_) {
    const double index = index_of(point, axis);
    const double margin = slack + distance * largest_component(axis.gradient);
    if (!(index >= -margin && index <= static_cast<double>(axis.cells) + margin)) return no_cell;
  }
  return nearest_cell(point);
}

CellIndex GridDomain::find(Vec3 point) const {
  // Spacings are often written with few digits, and their error adds up along an axis.
  const auto longest = std::max({axes_[0].cells, axes_[1].cells, axes_[2].cells});
  return find_within(point, cell_slack * static_cast<double>(longest), tolerance_);
}

CellIndex GridDomain::find_strictly(Vec3 point) const { return find_within(point, 0, 0); }

Leg GridDomain::walk(CellIndex /*cell*/, Vec3 from, Vec3 to) const {
  constexpr std::array<unsigned, 3> low_corners{0x55, 0x33, 0x0f};
  Leg leg{Leg::arrived, no_cell};
  for (std::size_t a = 0; a < 3; ++a) {
    const Axis& axis = axes_[a];
    const auto cells = static_cast<double>(axis.cells);
    const bool high = index_of(to, axis) > cells;
    const auto depth = [&](Vec3 p) { return high ? cells - index_of(p, axis) : index_of(p, axis); };
    if (depth(to) >= -cell_slack) continue;
    const double start = std::max(depth(from), 0.0);
    const double fraction = start / (start - depth(to));
    if (leg.end == Leg::at_boundary && fraction >= leg.fraction) continue;
    const double height = 1 / length(axis.gradient);
    leg = {Leg::at_boundary, no_cell,
           fraction,         (high ? height : -height) * axis.gradient,
           height,           high ? ~low_corners[a] : low_corners[a]};
  }
  leg.cell = nearest_cell(between(from, to, leg.fraction));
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
    along[a] = std::clamp(index_of(point, axes_[a]) - static_cast<double>(indices[a]), 0.0, 1.0);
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

std::vector<OuterFace> GridDomain::outer_faces() const {
  std::vector<OuterFace> faces;
  for (std::size_t side = 0; side < 6; ++side) {
    const Axis& across = axes_[side % 3];
    const Axis& u = axes_[(side + 1) % 3];
    const Axis& v = axes_[(side + 2) % 3];
    if (across.stride == 0) continue;
    const bool high = side >= 3;
    const std::int64_t layer = high ? across.cells : 0;
    const auto middle = [](const Axis& axis, std::int64_t cell) {
      return axis.stride == 0 ? Vec3{} : (static_cast<double>(cell) + 0.5) * axis.step;
    };
    for (std::int64_t i = 0; i < u.cells * v.cells; ++i) {
      const std::int64_t first =
          layer * across.stride + i % u.cells * u.stride + i / u.cells * v.stride;
      OuterFace& face = faces.emplace_back();
      face.cell = id_in_file(high ? first - across.stride : first);
      for (const std::int64_t shift : {std::int64_t{0}, u.stride, v.stride, u.stride + v.stride}) {
        face.points.push_back(static_cast<std::uint32_t>(first + shift));
      }
      face.centre = origin_ + static_cast<double>(layer) * across.step + middle(u, i % u.cells) +
                    middle(v, i / u.cells);
      face.normal = (high ? 1 : -1) * unit(across.gradient);
    }
  }
  return faces;
}

std::int64_t GridDomain::id_in_file(CellIndex cell) const {
  const Indices at = indices_of(cell);
  return at[0] + axes_[0].cells * (at[1] + axes_[1].cells * at[2]);
}

}  // namespace codims::tracing
