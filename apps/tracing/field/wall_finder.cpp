#include "apps/tracing/field/wall_finder.hpp"

#include "apps/tracing/field/parallel.hpp"

namespace codims::tracing {
namespace {

// A linear function, fitted by least squares.
struct Trend {
  Vec3 mean_place{};
  double mean = 0;
  Vec3 gradient{};
  double scatter = 0;  // the root mean square of what it leaves unexplained
};

// Where the places hardly differ along `unsure`, for its length, the gradient has no part along it.
template <class PlaceOf, class ValueOf>
Trend fit_trend(std::span<const std::uint32_t> cells, const PlaceOf& place_of,
                const ValueOf& value_of, Vec3 unsure) {
  const double share = 1 / static_cast<double>(cells.size());
  Trend trend;
  for (const std::uint32_t cell : cells) {
    trend.mean_place = trend.mean_place + share * place_of(cell);
    trend.mean += share * value_of(cell);
  }
  constexpr double least_spread = 1e-10;
  std::array<Vec3, 3> spread{{{least_spread, 0, 0}, {0, least_spread, 0}, {0, 0, least_spread}}};
  Vec3 moment{};
  for (const std::uint32_t cell : cells) {
    const Vec3 arm = place_of(cell) - trend.mean_place;
    for (std::size_t a = 0; a < 3; ++a) spread[a] = spread[a] + arm[a] * arm + unsure[a] * unsure;
    moment = moment + (value_of(cell) - trend.mean) * arm;
  }
  const auto [x, y, z] = gradients_of(spread[0], spread[1], spread[2]);
  trend.gradient = {dot(x, moment), dot(y, moment), dot(z, moment)};
  for (const std::uint32_t cell : cells) {
    const double miss =
        value_of(cell) - trend.mean - dot(trend.gradient, place_of(cell) - trend.mean_place);
    trend.scatter += share * miss * miss;
  }
  trend.scatter = std::sqrt(trend.scatter);
  return trend;
}

}  // namespace

WallFinder::WallFinder(std::vector<OuterFace> faces, Buffer<Vec3> cell_centres,
                       const CellsAround& cells_around)
    : faces_(std::move(faces)), centres_(std::move(cell_centres)), cells_near_(faces_.size()) {
  for_each_index(faces_.size(), 1024,
                 [&](std::size_t face) { cells_near_[face] = cells_around(faces_[face].cell); });
}

bool WallFinder::is_wall(std::size_t face, std::span<const Vec3> velocities) const {
  const OuterFace& outer = faces_[face];
  const auto outflow = [&](std::size_t cell) { return dot(velocities[cell], outer.normal); };
  const double speed = length(velocities[outer.cell]);
  if (speed > 0 && std::abs(outflow(outer.cell)) <= least_outflow * speed) return true;

  double reach = 0;
  for (const std::uint32_t cell : cells_near_[face]) {
    reach = std::max(reach, largest_component(centres_[cell] - outer.centre));
  }
  const auto place = [&](std::size_t cell) {
    return (1 / reach) * (centres_[cell] - outer.centre);
  };
  const double depth = -dot(place(outer.cell), outer.normal);
  const Vec3 unsure = 0.03 * depth * outer.normal;
  const Trend trend = fit_trend(cells_near_[face], place, outflow, unsure);
  const double rise = dot(trend.gradient, outer.normal);
  const double on_face = outflow(outer.cell) + rise * depth;

  // Outflow falls to a wall at rest as the square of the distance, so a straight line overshoots
  // zero there, by up to half of its fall across these cells.
  const double overshoot = 0.5 * std::abs(rise * dot(trend.mean_place, outer.normal));
  const double slope = std::abs(outflow(outer.cell)) / speed;
  if (std::abs(on_face) <= overshoot + (slope > 0.5 ? 0 : 3 * trend.scatter)) return true;

  // A flow that heads for the face and follows the line closely gets there, however it slows down.
  const double arriving = std::copysign(1, outflow(outer.cell)) * on_face;
  if (slope > 0.5 && arriving > overshoot + 6 * trend.scatter) return false;

  // Cells are often too large to show either, but the flow still slows down toward a wall: a little
  // where it runs along it, and more where it meets it.
  const auto speed_in = [&](std::size_t cell) { return length(velocities[cell]); };
  const Trend speeds = fit_trend(cells_near_[face], place, speed_in, unsure);
  const double loss = -dot(speeds.gradient, outer.normal) * depth;
  return loss > (slope > 0.1 ? 0.1 : 0.01) * std::max(speed, speeds.mean);
}

}  // namespace codims::tracing
