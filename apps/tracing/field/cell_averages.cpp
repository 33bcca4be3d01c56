#include "apps/tracing/field/cell_averages.hpp"

#include <numeric>
#include <tuple>

#include "apps/tracing/field/parallel.hpp"

namespace codims::tracing {
namespace {

Buffer<std::uint32_t> twins_in(const Geometry& geometry) {
  Buffer<std::uint32_t> twins(geometry.point_count());
  std::iota(twins.begin(), twins.end(), 0);
  const auto* mesh = std::get_if<Mesh>(&geometry.shape);
  if (mesh == nullptr) return twins;
  const Array coordinates = mesh->points.as(ScalarType::float64);
  const std::span<const Vec3> points = vectors_in(coordinates);
  std::vector<std::uint32_t> order;
  std::copy_if(twins.begin(), twins.end(), std::back_inserter(order),
               [&](std::uint32_t point) { return is_finite(points[point]); });
  std::sort(order.begin(), order.end(), [&](std::uint32_t a, std::uint32_t b) {
    return std::tie(points[a].x, points[a].y, points[a].z, a) <
           std::tie(points[b].x, points[b].y, points[b].z, b);
  });
  for (std::size_t i = 1; i < order.size(); ++i) {
    if (points[order[i]] == points[order[i - 1]]) twins[order[i]] = twins[order[i - 1]];
  }
  return twins;
}

Vec3 normal_of_face(const Geometry& geometry, const Corners& ring) {
  const auto arm = [&](std::size_t i) { return geometry.point(ring[i]) - geometry.point(ring[0]); };
  Vec3 area{};
  for (std::size_t i = 2; i < ring.size(); ++i) area = area + cross(arm(i - 1), arm(i));
  return area == Vec3{} ? area : unit(area);
}

}  // namespace

// The smooth walls that meet in a point.
class CellAverages::Walls {
 public:
  void add(Vec3 normal) {
    for (Vec3& sum : normals_) {
      const double cosine = dot(unit(sum), normal);
      if (std::abs(cosine) < smooth_cosine) continue;
      sum = sum + std::copysign(1.0, cosine) * normal;
      return;
    }
    normals_.push_back(normal);
  }

  // One wall leaves a plane to move in, two leave a line, and three nothing.
  Vec3 confine(Vec3 velocity) const {
    if (normals_.empty()) return velocity;
    const Vec3 first = unit(normals_[0]);
    if (normals_.size() == 1) return velocity - dot(velocity, first) * first;
    const Vec3 edge = unit(cross(first, normals_[1]));
    return normals_.size() == 2 ? dot(velocity, edge) * edge : Vec3{};
  }

 private:
  std::vector<Vec3> normals_;
};

CellAverages::CellAverages(std::shared_ptr<const Geometry> geometry,
                           const std::vector<Patch>& patches, std::vector<OuterFace> outer_faces)
    : geometry_(std::move(geometry)), twins_(twins_in(*geometry_)) {
  const auto [low, high] = geometry_->bounds();
  width_ = largest_component(high - low);
  const auto* mesh = std::get_if<Mesh>(&geometry_->shape);
  const int dimension = mesh == nullptr ? 0 : dimension_of(*mesh);
  of_cells_.all.reserve(mesh == nullptr ? 8 * geometry_->cell_count()
                                        : mesh->cell_points.items.size());
  const Buffer<Vec3> centres(geometry_->cell_count());
  for (std::size_t cell = 0; cell < centres.size(); ++cell) {
    if (mesh == nullptr ||
        kind_of_cell(mesh->cell_types.values<std::uint8_t>()[cell]).dimension == dimension) {
      centres[cell] = add_shares(of_cells_, cell, corners_of(*geometry_, cell));
    }
  }
  for (std::size_t patch = 0; patch < patches.size(); ++patch) {
    for (std::size_t face = 0; face < patches[patch].faces.ends.tuples; ++face) {
      const std::span<const std::uint32_t> ids = list_at(patches[patch].faces, face);
      const Corners ring(ids.begin(), ids.end());
      add_shares(of_faces_, faces_.size(), ring);
      faces_.push_back({patch, face, normal_of_face(*geometry_, ring)});
    }
  }
  for (std::size_t face = 0; face < outer_faces.size(); ++face) {
    const std::vector<std::uint32_t>& ids = outer_faces[face].points;
    add_shares(of_outer_faces_, face, Corners(ids.begin(), ids.end()));
  }
  for (Shares* shares : {&of_cells_, &of_faces_, &of_outer_faces_}) {
    shares->by_point.emplace(shares->all.size(), twins_.size(),
                             [&](std::size_t i) { return shares->all[i].point; });
  }
  if (outer_faces.empty()) return;
  wall_finder_.emplace(std::move(outer_faces), centres,
                       [this](std::size_t cell) { return cells_around(cell); });
}

Vec3 CellAverages::add_shares(Shares& shares, std::size_t source,
                              std::span<const std::size_t> corners) const {
  if (corners.empty()) return {};
  const Vec3 first = geometry_->point(corners[0]);
  Vec3 sum{};
  for (const std::size_t corner : corners) sum = sum + (geometry_->point(corner) - first);
  const Vec3 centre = first + (1 / static_cast<double>(corners.size())) * sum;
  for (const std::size_t corner : corners) {
    const double distance = length(geometry_->point(corner) - centre) / width_;
    shares.all.push_back({twins_[corner], static_cast<std::uint32_t>(source),
                          static_cast<float>(1 / std::max(distance, 1e-20))});
  }
  return centre;
}

std::vector<std::uint32_t> CellAverages::cells_around(std::size_t cell) const {
  std::vector<std::uint32_t> cells;
  for (const std::size_t corner : corners_of(*geometry_, cell)) {
    for (const std::uint32_t i : (*of_cells_.by_point)[twins_[corner]]) {
      cells.push_back(of_cells_.all[i].source);
    }
  }
  cells = as_set(std::move(cells));
  cells.shrink_to_fit();
  return cells;
}

const Vec3* CellAverages::value_on(std::size_t face,
                                   std::span<const Buffer<Vec3>> on_patches) const {
  const Face& named = faces_[face];
  if (named.patch >= on_patches.size() || on_patches[named.patch].empty()) return nullptr;
  return &on_patches[named.patch][named.index];
}

Buffer<bool> CellAverages::find_walls(std::span<const Vec3> on_cells,
                                      std::span<const Buffer<Vec3>> on_patches) const {
  if (!wall_finder_) return {};
  const auto is_stated = [&](std::uint32_t point) {
    const std::span<const std::uint32_t> shares = (*of_faces_.by_point)[twins_[point]];
    return std::any_of(shares.begin(), shares.end(), [&](std::uint32_t i) {
      return value_on(of_faces_.all[i].source, on_patches) != nullptr;
    });
  };
  Buffer<bool> is_wall(wall_finder_->faces().size());
  for_each_index(is_wall.size(), 1024, [&](std::size_t face) {
    const std::vector<std::uint32_t>& points = wall_finder_->faces()[face].points;
    is_wall[face] = !std::all_of(points.begin(), points.end(), is_stated) &&
                    wall_finder_->is_wall(face, on_cells);
  });
  return is_wall;
}

std::optional<Vec3> CellAverages::on_boundary(std::size_t point,
                                              std::span<const Buffer<Vec3>> on_patches,
                                              Walls* walls) const {
  Vec3 sum{};
  double total = 0;
  for (const std::uint32_t i : (*of_faces_.by_point)[point]) {
    const Share& share = of_faces_.all[i];
    const Vec3* const value = value_on(share.source, on_patches);
    if (value == nullptr) continue;
    if (walls != nullptr && *value == Vec3{}) return *value;
    const Vec3 normal = faces_[share.source].normal;
    if (walls != nullptr && normal != Vec3{} &&
        std::abs(dot(*value, normal)) <= least_outflow * length(*value)) {
      walls->add(normal);
    }
    sum = sum + share.weight * *value;
    total += share.weight;
  }
  if (total == 0) return std::nullopt;
  return (1 / total) * sum;
}

Vec3 CellAverages::among_cells(std::size_t point, std::span<const Vec3> on_cells) const {
  Vec3 sum{};
  double total = 0;
  for (const std::uint32_t i : (*of_cells_.by_point)[point]) {
    const Share& share = of_cells_.all[i];
    sum = sum + share.weight * on_cells[share.source];
    total += share.weight;
  }
  return total > 0 ? (1 / total) * sum : sum;
}

Buffer<Vec3> CellAverages::at_points(std::span<const Vec3> on_cells,
                                     std::span<const Buffer<Vec3>> on_patches, bool walls) const {
  const Buffer<bool> is_wall = find_walls(on_cells, on_patches);
  Buffer<Vec3> values(twins_.size());
  for_each_index(values.size(), 8192, [&](std::size_t own) {
    const std::size_t point = twins_[own];
    Walls closed;
    const std::optional<Vec3> stated = on_boundary(point, on_patches, walls ? &closed : nullptr);
    for (const std::uint32_t i : (*of_outer_faces_.by_point)[point]) {
      const std::uint32_t face = of_outer_faces_.all[i].source;
      if (is_wall[face]) closed.add(wall_finder_->faces()[face].normal);
    }
    values[own] = closed.confine(stated ? *stated : among_cells(point, on_cells));
  });
  return values;
}

}  // namespace codims::tracing
