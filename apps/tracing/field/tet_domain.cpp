#include "apps/tracing/field/tet_domain.hpp"

#include <fmt/core.h>

#include <codims/error.hpp>

#include "apps/tracing/field/groups.hpp"
#include "apps/tracing/field/parallel.hpp"

namespace codims::tracing {
namespace {

// A walk that circles an edge or a point this long without getting further has lost its way.
constexpr std::uint32_t max_idle_hops = 200;

std::array<std::uint32_t, 4> ascending(std::array<std::uint32_t, 4> v) {
  const auto order = [](std::uint32_t& a, std::uint32_t& b) {
    const std::uint32_t swap = (a ^ b) & -static_cast<std::uint32_t>(b < a);
    a ^= swap;
    b ^= swap;
  };
  order(v[0], v[1]);
  order(v[2], v[3]);
  order(v[0], v[2]);
  order(v[1], v[3]);
  order(v[1], v[2]);
  return v;
}

}  // namespace

// The barycentric coordinates of one cell, of either winding.
class TetDomain::Frame {
 public:
  Frame(Vec3 origin, Vec3 a, Vec3 b, Vec3 c) : origin_(origin) {
    const double scale = 1 / dot(a, cross(b, c));
    gradients_[1] = scale * cross(b, c);
    gradients_[2] = scale * cross(c, a);
    gradients_[3] = scale * cross(a, b);
    gradients_[0] = -1 * (gradients_[1] + gradients_[2] + gradients_[3]);
  }

  Weights weights(Vec3 point) const {
    const Vec3 offset = point - origin_;
    return {1 + dot(gradients_[0], offset), dot(gradients_[1], offset), dot(gradients_[2], offset),
            dot(gradients_[3], offset)};
  }

  // Of the face opposite a corner.
  double height(std::size_t corner) const { return 1 / length(gradients_[corner]); }
  Vec3 normal(std::size_t corner) const { return -height(corner) * gradients_[corner]; }

 private:
  Vec3 origin_;
  std::array<Vec3, 4> gradients_;
};

TetDomain::Frame TetDomain::frame(CellIndex cell) const {
  const auto [o, a, b, c] = cells_[cell].corners;
  const Vec3 origin = points_[o].at;
  return {origin, points_[a].at - origin, points_[b].at - origin, points_[c].at - origin};
}

TetDomain::TetDomain(const Geometry& geometry, const std::string& path) {
  const Mesh& mesh = std::get<Mesh>(geometry.shape);
  order_points(geometry, path);
  order_cells(mesh);
  if (cells_.empty()) {
    throw Error(ErrorKind::data, fmt::format("the cells of \"{}\" have no volume", path));
  }
  join_faces(cells_.span(), first_cells_.span());
  const double rounding = mesh.points.type == ScalarType::float32
                              ? std::numeric_limits<float>::epsilon()
                              : 8 * std::numeric_limits<double>::epsilon();
  tolerance_ = rounding * bounds_.magnitude();
}

void TetDomain::order_points(const Geometry& geometry, const std::string& path) {
  const Array coordinates = std::get<Mesh>(geometry.shape).points.as(ScalarType::float64);
  const std::span<const Vec3> points(
      reinterpret_cast<const Vec3*>(coordinates.values<double>().data()), coordinates.tuples);
  for (const Vec3& point : points) {
    if (!is_finite(point)) {
      throw Error(ErrorKind::data, fmt::format("point {} of \"{}\" has no finite position",
                                               &point - points.data(), path));
    }
    bounds_.include(point);
  }
  curve_ = SpaceCurve(bounds_);
  point_ids_ = spatial_order(points);
  points_ = Buffer<Point>(points.size());
  point_keys_ = Buffer<std::uint64_t>(points.size());
  for_each_index(points.size(), 8192, [&](std::size_t i) {
    points_[i] = {points[point_ids_[i]], 0};
    point_keys_[i] = curve_.key(points_[i].at);
  });
}

void TetDomain::order_cells(const Mesh& mesh) {
  const Buffer<std::uint32_t> rank(points_.size());
  for (std::uint32_t i = 0; i < rank.size(); ++i) rank[point_ids_[i]] = i;
  const std::uint32_t* const in_file = mesh.cell_points.items.values<std::uint32_t>().data();
  const auto corners = [&](std::size_t cell) {
    const std::uint32_t* ids = in_file + 4 * cell;
    return ascending({rank[ids[0]], rank[ids[1]], rank[ids[2]], rank[ids[3]]});
  };

  const Buffer<std::uint32_t> lowest(mesh.cell_types.tuples);
  const double scale = 1 / width();
  for_each_index(lowest.size(), 8192, [&](std::size_t cell) {
    const std::array<std::uint32_t, 4> ids = corners(cell);
    const auto edge = [&](int i) { return scale * (points_[ids[i]].at - points_[ids[0]].at); };
    const Vec3 a = edge(1);
    const Vec3 b = edge(2);
    const Vec3 c = edge(3);
    const double volume = dot(a, cross(b, c));
    const bool solid = volume * volume > 1e-26 * dot(a, a) * dot(b, b) * dot(c, c);
    lowest[cell] = solid ? ids[0] : UINT32_MAX;
  });

  const Groups groups(lowest.size(), rank.size(), [&](std::size_t cell) { return lowest[cell]; });
  first_cells_ = groups.starts;
  cell_ids_ = groups.members;
  cells_ = Buffer<Tet>(cell_ids_.size());
  for_each_index(cells_.size(), 65536, [&](std::size_t cell) {
    cells_[cell] = {corners(cell_ids_[cell]),
                    {no_neighbour, no_neighbour, no_neighbour, no_neighbour}};
  });
}

const BoxTree& TetDomain::tree() const {
  std::call_once(tree_built_, [this] {
    tree_.emplace(cells_.size(), [this](std::size_t cell) {
      Box box;
      for (const std::uint32_t corner : cells_[cell].corners) box.include(points_[corner].at);
      return box;
    });
  });
  return *tree_;
}

CellIndex TetDomain::search(Vec3 point, double distance) const {
  CellIndex best = no_cell;
  double best_weight = -Box::far;
  tree().search(point, distance, [&](std::size_t candidate) {
    if (best_weight >= 0) return;
    const auto cell = static_cast<CellIndex>(candidate);
    const Frame coordinates = frame(cell);
    const Weights weights = coordinates.weights(point);
    const double least = *std::min_element(weights.begin(), weights.end());
    if (least <= best_weight) return;
    for (std::size_t i = 0; i < 4; ++i) {
      if (weights[i] < -1e-12 &&
          (distance == 0 || weights[i] * coordinates.height(i) < -distance)) {
        return;
      }
    }
    best = cell;
    best_weight = least;
  });
  return best;
}

CellIndex TetDomain::find(Vec3 point) const {
  if (!bounds_.holds(point, tolerance_ + cell_slack * width())) return no_cell;
  const std::size_t near =
      std::lower_bound(point_keys_.begin(), point_keys_.end(), curve_.key(point)) -
      point_keys_.begin();
  const auto start =
      static_cast<CellIndex>(std::min<std::size_t>(first_cells_[near], cells_.size() - 1));
  Vec3 centre{};
  for (const std::uint32_t corner : cells_[start].corners) {
    centre = centre + 0.25 * points_[corner].at;
  }
  const Leg leg = walk(start, centre, point);
  if (leg.end == Leg::arrived) return leg.cell;
  // The domain need not be convex, so a boundary on the way proves nothing.
  return search(point, tolerance_ + cell_slack * leg.height);
}

CellIndex TetDomain::find_strictly(Vec3 point) const {
  return bounds_.holds(point, 0) ? search(point, 0) : no_cell;
}

Leg TetDomain::walk(CellIndex cell, Vec3 from, Vec3 to) const {
  // On a line far longer than the mesh, the fractions of all faces would seem to tie.
  if (const double share = 2 * width() / largest_component(to - from); share < 0.5) {
    Leg leg = walk(cell, from, between(from, to, share));
    leg.fraction *= share;
    return leg;
  }
  double reached = 0;
  for (std::uint32_t idle = 0; idle < max_idle_hops; ++idle) {
    const Frame coordinates = frame(cell);
    const Weights start = coordinates.weights(from);
    const Weights end = coordinates.weights(to);
    const std::array<std::uint32_t, 4>& neighbours = cells_[cell].neighbours;

    // Where the line leaves through an edge or a point, several faces tie. Inner faces go first,
    // and among them the choice varies, so that the walk cannot circle for ever.
    std::size_t exit = 4;
    double exit_fraction = 0;
    double best_rank = Box::far;
    for (std::uint32_t turn = 0; turn < 4; ++turn) {
      const std::size_t face = (turn + (idle * 0x9e3779b9 >> 30)) % 4;
      if (end[face] >= -cell_slack) continue;
      const double ahead = std::max(start[face], 0.0);
      const double fraction = std::max(reached, ahead / (ahead - end[face]));
      const double rank = fraction + (neighbours[face] == no_neighbour ? 2e-9 : 0);
      if (rank < best_rank - 1e-9) {
        exit = face;
        exit_fraction = fraction;
        best_rank = rank;
      }
    }
    if (exit == 4) return {Leg::arrived, cell};
    if (neighbours[exit] == no_neighbour) {
      return {Leg::at_boundary,         cell,         exit_fraction, coordinates.normal(exit),
              coordinates.height(exit), ~(1U << exit)};
    }
    if (exit_fraction > reached + 1e-9) idle = 0;
    reached = exit_fraction;
    cell = neighbours[exit];
  }
  return {Leg::stalled, cell, reached};
}

Stencil TetDomain::stencil(CellIndex cell, Vec3 point) const {
  const Weights weights = frame(cell).weights(point);
  Stencil stencil{4};
  double total = 0;
  for (const double weight : weights) total += std::max(weight, 0.0);
  for (std::size_t i = 0; i < 4; ++i) {
    stencil.points[i] = cells_[cell].corners[i];
    stencil.weights[i] = std::max(weights[i], 0.0) / total;
  }
  return stencil;
}

std::vector<Vec3> TetDomain::normals_around(std::size_t point) const {
  std::vector<Vec3> normals;
  tree().search(points_[point].at, 0, [&](std::size_t cell) {
    const Tet& tet = cells_[cell];
    if (std::find(tet.corners.begin(), tet.corners.end(), point) == tet.corners.end()) return;
    for (std::size_t face = 0; face < 4; ++face) {
      if (tet.neighbours[face] == no_neighbour && tet.corners[face] != point) {
        normals.push_back(frame(static_cast<CellIndex>(cell)).normal(face));
      }
    }
  });
  return normals;
}

Array TetDomain::arrange(const Array& vectors) const {
  const Array narrow = vectors.as(ScalarType::float32);
  const float* const from = narrow.values<float>().data();
  const Buffer<float> padded(4 * point_ids_.size());
  for_each_index(point_ids_.size(), 65536, [&](std::size_t i) {
    std::copy_n(from + std::size_t{3} * point_ids_[i], 3, &padded[4 * i]);
    padded[4 * i + 3] = 0;
  });
  return Array::of(padded, 4);
}

}  // namespace codims::tracing
