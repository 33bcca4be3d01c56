#include "apps/tracing/field/mesh_domain.hpp"

#include <fmt/core.h>

#include <codims/error.hpp>
#include <cstring>

#include "apps/tracing/field/groups.hpp"
#include "apps/tracing/field/parallel.hpp"

namespace codims::tracing {

// A walk that takes this many hops for less than this share of its line has lost its way.
constexpr std::uint32_t max_idle_hops = 200;
constexpr double least_progress = 1e-4;

[[noreturn]] static void refuse_point(std::size_t point, const std::string& path) {
  throw Error(ErrorKind::data,
              fmt::format("point {} of \"{}\" has no finite position", point, path));
}

MeshDomain::MeshDomain(const Array& positions, ScalarType stored, const Plane& plane,
                       const std::string& path)
    : plane_(plane) {
  if (positions.type == ScalarType::float32) {
    take_points(positions.values<float>(), path);
  } else {
    take_points(positions.as(ScalarType::float64).values<double>(), path);
  }
  tolerance_ = rounding_of(stored, bounds_);
}

template <class Real>
void MeshDomain::take_points(std::span<const Real> coordinates, const std::string& path) {
  const std::size_t count = coordinates.size() / 3;
  const auto point_at = [at = coordinates.data()](std::size_t i) {
    return Vec3{at[3 * i], at[3 * i + 1], at[3 * i + 2]};
  };
  bounds_ = box_around(count, [&](std::size_t i) {
    if (!is_finite(point_at(i))) refuse_point(i, path);
    return point_at(i);
  });
  curve_ = SpaceCurve(bounds_);
  const Buffer<std::uint64_t> keys(count);
  for_each_index(count, 8192, [&](std::size_t i) { keys[i] = curve_.key(point_at(i)); });
  point_ids_ = order_of_keys(keys.span());
  points_ = Buffer<Point>(count);
  point_keys_ = Buffer<std::uint64_t>(count);
  for_each_index(count, 65536, [&](std::size_t i) {
    points_[i] = {point_at(point_ids_[i]), 0};
    point_keys_[i] = keys[point_ids_[i]];
  });
}

Buffer<std::uint32_t> MeshDomain::ranks() const {
  Buffer<std::uint32_t> rank(points_.size());
  for_each_index(rank.size(), 65536, [&](std::uint32_t i) { rank[point_ids_[i]] = i; });
  return rank;
}

Buffer<std::uint32_t> MeshDomain::order_cells(std::span<const std::uint32_t> lowest_corners,
                                              const std::string& path) {
  const Groups groups(lowest_corners.size(), points_.size(),
                      [&](std::size_t cell) { return lowest_corners[cell]; });
  if (groups.members.empty()) {
    throw Error(ErrorKind::data, fmt::format("the cells of \"{}\" have no volume", path));
  }
  first_cells_ = groups.starts;
  return groups.members;
}

Box MeshDomain::box_of(CellIndex cell) const {
  Box box;
  for (const std::uint32_t corner : corners(cell)) box.include(points_[corner].at);
  return box;
}

const BoxTree& MeshDomain::tree() const {
  std::call_once(tree_built_, [this] {
    tree_.emplace(cell_count(),
                  [this](std::size_t cell) { return box_of(static_cast<CellIndex>(cell)); });
  });
  return *tree_;
}

CellIndex MeshDomain::search(Vec3 point, double distance) const {
  CellIndex best = no_cell;
  double best_depth = -Box::far;
  const Vec3 foot = plane_.foot(point);
  const double margin = distance + plane_.thickness;
  if (!bounds_.holds(foot, margin)) return no_cell;
  tree().search(foot, margin, [&](std::size_t candidate) {
    const auto cell = static_cast<CellIndex>(candidate);
    if (best_depth >= 0 || !box_of(cell).holds(foot, margin)) return;
    if (const auto depth = depth_in(cell, point, distance); depth && *depth > best_depth) {
      best = cell;
      best_depth = *depth;
    }
  });
  return best;
}

CellIndex MeshDomain::find(Vec3 point) const {
  const Vec3 foot = plane_.foot(point);
  if (!bounds_.holds(foot, tolerance_ + plane_.thickness + 8 * cell_slack * width()))
    return no_cell;
  const std::size_t near =
      std::lower_bound(point_keys_.begin(), point_keys_.end(), curve_.key(foot)) -
      point_keys_.begin();
  const auto start =
      static_cast<CellIndex>(std::min<std::size_t>(first_cells_[near], cell_count() - 1));
  const std::span<const std::uint32_t> ids = corners(start);
  Vec3 centre{};
  for (const std::uint32_t corner : ids) {
    centre = centre + (1.0 / static_cast<double>(ids.size())) * points_[corner].at;
  }
  const Leg leg = walk(start, centre, point);
  if (leg.end == Leg::arrived) return leg.cell;
  // The domain need not be convex, so a boundary on the way proves nothing. The margin takes in all
  // that the kernels, which round more, count as inside.
  return search(point, tolerance_ + 8 * cell_slack * leg.height);
}

CellIndex MeshDomain::find_strictly(Vec3 point) const { return search(point, 0); }

Leg MeshDomain::walk(CellIndex cell, Vec3 from, Vec3 to) const {
  // On a line far longer than the mesh, the fractions of all faces would seem to tie.
  if (const double share = 2 * width() / largest_component(plane_.along(to - from)); share < 0.5) {
    Leg leg = walk(cell, from, between(from, to, share));
    leg.fraction *= share;
    return leg;
  }
  Leg leg = hop_along(cell, {from, to});
  if (leg.end != Leg::unfinished) return leg;

  // Where cells are folded over each other, the way out may be through another that holds the
  // start.
  tree().search(plane_.foot(from), plane_.thickness, [&](std::size_t candidate) {
    const auto other = static_cast<CellIndex>(candidate);
    if (leg.end != Leg::unfinished || other == cell ||
        !box_of(other).holds(plane_.foot(from), plane_.thickness) ||
        !depth_in(other, from, tolerance_)) {
      return;
    }
    if (const Leg way = cross_cell(other, {from, to}); way.end != Leg::unfinished) leg = way;
  });
  return leg.end == Leg::unfinished ? leave_by_fold(cell, from, to) : leg;
}

// A cell on a face that is not convex bulges out past it. A line that goes out there crosses
// no side, so the one that it heads for most stands in. Unless the line is short, that is only a
// guess, and the leg stays unfinished.
Leg MeshDomain::leave_by_fold(CellIndex cell, Vec3 from, Vec3 to) const {
  constexpr double short_line = 1e-4;
  const Box box = box_of(cell);
  std::vector<OpenSide> open;
  const double share = length(to - from) / length(box.high - box.low);
  if (share < 1) add_open_sides(cell, open);
  if (open.empty() || find_strictly(to) != no_cell) return {Leg::unfinished, cell, 0};
  const OpenSide& side =
      *std::max_element(open.begin(), open.end(), [&](const OpenSide& a, const OpenSide& b) {
        return dot(a.normal, to - from) < dot(b.normal, to - from);
      });
  const Leg::End end = share < short_line ? Leg::at_boundary : Leg::unfinished;
  return {end, cell, 0, side.normal, side.height, side.corners, side.face};
}

Leg MeshDomain::hop_along(CellIndex start, Line line) const {
  double milestone = 0;
  for (CellIndex cell = start;; ++line.idle_hops) {
    const Leg leg = cross_cell(cell, line);
    if (leg.end != Leg::unfinished) return leg;
    if (leg.cell == cell || line.idle_hops == max_idle_hops) return {Leg::unfinished, start, 0};
    if (leg.fraction > milestone + least_progress) {
      milestone = leg.fraction;
      line.idle_hops = 0;
    }
    line.reached = leg.fraction;
    cell = leg.cell;
  }
}

std::vector<Vec3> MeshDomain::normals_around(std::size_t point) const {
  std::vector<Vec3> normals;
  tree().search(points_[point].at, 0, [&](std::size_t candidate) {
    const auto cell = static_cast<CellIndex>(candidate);
    const std::span<const std::uint32_t> ids = corners(cell);
    if (std::find(ids.begin(), ids.end(), point) != ids.end()) add_normals(cell, point, normals);
  });
  return normals;
}

std::vector<OuterFace> MeshDomain::outer_faces() const {
  std::vector<OpenSide> sides;
  for (std::size_t cell = 0; cell < cell_count(); ++cell) {
    add_open_sides(static_cast<CellIndex>(cell), sides);
  }
  std::vector<OuterFace> faces(sides.size());
  for_each_index(sides.size(), 1024, [&](std::size_t i) {
    const OpenSide& side = sides[i];
    if (find_strictly(side.centre + widest_gap * side.height * side.normal) != no_cell) return;
    faces[i] = {static_cast<std::size_t>(id_in_file(cell_with(side.face))),
                points_of_face(side.face), side.centre, side.normal};
  });
  std::erase_if(faces, [](const OuterFace& face) { return face.points.empty(); });
  return faces;
}

Array MeshDomain::arrange(const Array& vectors) const {
  const Array narrow = vectors.as(ScalarType::float32);
  const float* const from = narrow.values<float>().data();
  const Buffer<float> padded(4 * point_ids_.size());
  for_each_index(point_ids_.size(), 65536, [&](std::size_t i) {
    std::memcpy(&padded[4 * i], from + std::size_t{3} * point_ids_[i], 3 * sizeof(float));
    padded[4 * i + 3] = 0;
  });
  return Array::of(padded, 4);
}

}  // namespace codims::tracing
