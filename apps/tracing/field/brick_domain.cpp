#include "apps/tracing/field/brick_domain.hpp"

#include <atomic>
#include <bit>

#include "apps/tracing/field/brick_source.hpp"
#include "apps/tracing/field/parallel.hpp"

namespace codims::tracing {

// A line that grazes a curved side may never settle on one place.
constexpr int max_exit_steps = 10;

// In a folded brick, planes that a point is behind may be far from it, and then prove nothing.
static bool is_settled(const BrickMap& map, const Sides<6>& sides, Vec3 point) {
  const Vec3 at = map.coordinates(sides, point);
  return largest_component(map.coordinates(map.sides_at(at), point) - at) < 1e-4;
}

// A line may start a little outside, and inner sides are crossed with less care.
static bool lies_on(const Sides<6>& sides, Sides<6>::Exit exit, Vec3 place, double tolerance) {
  const auto exceeds = [&](std::size_t side, double depth) {
    return depth > 0 && depth * sides.height(side) > tolerance;
  };
  for (std::size_t side = 0; side < 6; ++side) {
    const double slack = side == exit.side && exit.fraction > 0 ? 10 * cell_slack : 1e-3;
    if (exceeds(side, -sides.depth(side, place) - slack)) return false;
  }
  return !exceeds(exit.side, sides.depth(exit.side, place) - 10 * cell_slack);
}

BrickDomain::BrickDomain(BrickSource source, const std::string& path)
    : MeshDomain(source.centres().extend(source.mesh().points), source.mesh().points.type,
                 source.plane(), path),
      mesh_(source.mesh()),
      centres_(source.centres()) {
  take_bricks(std::move(source), path);
  join_bricks(cells_.span());
}

// The source is freed on return, before joining takes its own memory.
void BrickDomain::take_bricks(BrickSource&& given, const std::string& path) {
  const BrickSource source = std::move(given);
  const Buffer<std::uint32_t> rank = ranks();
  const Buffer<std::uint32_t> lowest = source.lowest_corners(rank.span());
  // A file may have any order, so positions are read only once the cells are in ours. If some then
  // turn out to have no volume, a second round leaves them out.
  for (std::atomic<bool> again = true; again.exchange(false);) {
    const Buffer<std::uint32_t> numbers = order_cells(lowest.span(), path);
    cells_ = {};
    cells_ = Buffer<Brick>(numbers.size());
    for_ranges(cells_.size(), 32768, [&](std::size_t begin, std::size_t end) {
      for (; begin < end; begin += BrickSource::most_at_once) {
        const std::size_t stop = std::min(begin + BrickSource::most_at_once, end);
        source.make(numbers.span().subspan(begin, stop - begin), rank.span(), &cells_[begin]);
        for (std::size_t i = begin; i < stop; ++i) {
          for (const std::uint32_t corner : cells_[std::min(i + 24, stop - 1)].corners) {
            __builtin_prefetch(points() + corner);
          }
          if (has_volume(cells_[i])) continue;
          lowest[numbers[i]] = UINT32_MAX;
          again = true;
        }
      }
    });
  }
}

// By the mean of the four edges in each direction. A form's repeated corners do no harm.
bool BrickDomain::has_volume(const Brick& brick) const {
  const auto edge = [&](int from, int to) {
    return position(brick.corners[to]) - position(brick.corners[from]);
  };
  const Vec3 along_r = edge(0, 1) + edge(2, 3) + edge(4, 5) + edge(6, 7);
  const Vec3 along_s = edge(0, 2) + edge(1, 3) + edge(4, 6) + edge(5, 7);
  const Vec3 along_t =
      brick.flat() ? depth_axis() : edge(0, 4) + edge(1, 5) + edge(2, 6) + edge(3, 7);
  const double scale = 1 / width();
  return span_a_volume(scale * along_r, scale * along_s, scale * along_t);
}

BrickMap BrickDomain::map_of(const Brick& brick) const {
  std::array<Vec3, 8> positions;
  for (std::size_t i = 0; i < 8; ++i) positions[i] = position(brick.corners[i]);
  return {brick, positions, depth_axis()};
}

// Newton's method: the planes are taken again where the last ones said that the line leaves.
Leg BrickDomain::cross_cell(CellIndex cell, const Line& line) const {
  const Brick& brick = cells_[cell];
  const BrickMap map = map_of(brick);
  Sides<6> sides = map.sides_near(line.to);
  auto exit = sides.exit(line, brick.neighbours);
  if (!exit) {
    if (is_settled(map, sides, line.to)) return {Leg::arrived, cell};
    // The brick is folded, but the planes where the line has come to still show the way.
    sides = map.sides_near(between(line.from, line.to, line.reached));
    exit = sides.exit(line, brick.neighbours);
    if (!exit) return {Leg::unfinished, cell};
  }
  Vec3 before{-1, -1, -1};
  for (int step = 0; step < max_exit_steps && brick.form != Brick::simplex; ++step) {
    const Vec3 at = map.coordinates(sides, between(line.from, line.to, exit->fraction));
    const bool inner = brick.neighbours[exit->side] != no_neighbour;
    if (largest_component(at - std::exchange(before, at)) < (inner ? 1e-4 : 1e-6)) break;
    const Sides<6> nearer = map.sides_at(at);
    const auto better = nearer.exit(line, brick.neighbours);
    if (!better) break;
    sides = nearer;
    exit = better;
  }
  if (brick.neighbours[exit->side] == no_neighbour) {
    // A fold, here or on the way, can put the place anywhere.
    const Vec3 place = between(line.from, line.to, exit->fraction);
    if (!lies_on(map.sides_at(map.coordinates(sides, place)), *exit, place, tolerance())) {
      return {Leg::unfinished, cell};
    }
  }
  return sides.leg_through(cell, *exit, brick.neighbours, brick.corners_on(exit->side));
}

std::optional<double> BrickDomain::depth_in(CellIndex cell, Vec3 point, double distance) const {
  const BrickMap map = map_of(cells_[cell]);
  const Sides<6> sides = map.sides_near(point);
  const std::optional<double> depth = sides.least_depth(point, distance);
  return depth && is_settled(map, sides, point) ? depth : std::nullopt;
}

Vec3 BrickDomain::coordinates(CellIndex cell, Vec3 point) const {
  const BrickMap map = map_of(cells_[cell]);
  return map.coordinates(map.sides_near(point), point);
}

Stencil BrickDomain::stencil(CellIndex cell, Vec3 point) const {
  const Brick& brick = cells_[cell];
  const BrickMap map = map_of(brick);
  Stencil stencil{8, {}, map.weights(map.coordinates(map.sides_near(point), point))};
  std::copy(brick.corners.begin(), brick.corners.end(), stencil.points.begin());
  return stencil;
}

void BrickDomain::add_normals(CellIndex cell, std::size_t point, std::vector<Vec3>& normals) const {
  const Brick& brick = cells_[cell];
  const std::size_t corner =
      std::find(brick.corners.begin(), brick.corners.end(), point) - brick.corners.begin();
  for (std::size_t side = 0; side < 6; ++side) {
    if (brick.neighbours[side] == no_neighbour && (brick.corners_on(side) >> corner & 1) != 0) {
      normals.push_back(map_of(brick).sides_at(Brick::place_of(corner)).normal(side));
    }
  }
}

void BrickDomain::add_open_sides(CellIndex cell, std::vector<OpenSide>& open) const {
  const Brick& brick = cells_[cell];
  for (std::size_t side = 0; side < 6; ++side) {
    if (brick.neighbours[side] != no_neighbour || brick.face_marks()[side] == 0) continue;
    const double share = 1.0 / std::popcount(brick.corners_on(side));
    Vec3 middle{};
    Vec3 centre{};
    for (unsigned rest = brick.corners_on(side); rest != 0; rest &= rest - 1) {
      middle = middle + share * Brick::place_of(std::countr_zero(rest));
      centre = centre + share * position(brick.corners[std::countr_zero(rest)]);
    }
    const Sides<6> planes = map_of(brick).sides_at(middle);
    open.push_back({face_of(cell, side), centre, planes.normal(side), planes.height(side),
                    brick.corners_on(side)});
  }
}

std::vector<std::uint32_t> BrickDomain::points_of_face(FaceIndex face) const {
  const Brick& brick = cells_[cell_with(face)];
  std::vector<std::uint32_t> ids;
  for (unsigned rest = brick.corners_on(side_of(face)); rest != 0; rest &= rest - 1) {
    ids.push_back(point_in_file(brick.corners[std::countr_zero(rest)]));
    // A centre stands for the whole polygon that this triangle was cut from.
    const std::span<const std::uint32_t> polygon = centres_.sources(ids.back());
    if (!polygon.empty()) return {polygon.begin(), polygon.end()};
  }
  return whole_face(mesh_, brick.id_in_file, std::move(ids));
}

Array BrickDomain::arrange(const Array& vectors) const {
  return MeshDomain::arrange(centres_.extend(vectors));
}

}  // namespace codims::tracing
