#include "apps/tracing/field/cell_averages.hpp"

#include <tuple>

#include "apps/tracing/field/domain.hpp"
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

// The smooth walls that meet in a point.
class Walls {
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

}  // namespace

CellAverages::CellAverages(std::shared_ptr<const Geometry> geometry,
                           const std::vector<Patch>& patches)
    : geometry_(std::move(geometry)), twins_(twins_in(*geometry_)) {
  const auto [low, high] = geometry_->bounds();
  width_ = largest_component(high - low);
  const auto* mesh = std::get_if<Mesh>(&geometry_->shape);
  const int dimension = mesh == nullptr ? 0 : dimension_of(*mesh);
  of_cells_.all.reserve(mesh == nullptr ? 8 * geometry_->cell_count()
                                        : mesh->cell_points.items.size());
  for (std::size_t cell = 0, cells = geometry_->cell_count(); cell < cells; ++cell) {
    if (mesh == nullptr ||
        kind_of_cell(mesh->cell_types.values<std::uint8_t>()[cell]).dimension == dimension) {
      add_shares(of_cells_, cell, corners_of(*geometry_, cell));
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
  for (Shares* shares : {&of_cells_, &of_faces_}) {
    shares->by_point.emplace(shares->all.size(), twins_.size(),
                             [&](std::size_t i) { return shares->all[i].point; });
  }
}

void CellAverages::add_shares(Shares& shares, std::size_t source,
                              std::span<const std::size_t> corners) const {
  if (corners.empty()) return;
  const Vec3 first = geometry_->point(corners[0]);
  Vec3 sum{};
  for (const std::size_t corner : corners) sum = sum + (geometry_->point(corner) - first);
  const Vec3 centre = first + (1 / static_cast<double>(corners.size())) * sum;
  for (const std::size_t corner : corners) {
    const double distance = length(geometry_->point(corner) - centre) / width_;
    shares.all.push_back({twins_[corner], static_cast<std::uint32_t>(source),
                          static_cast<float>(1 / std::max(distance, 1e-20))});
  }
}

std::optional<Vec3> CellAverages::on_boundary(std::size_t point,
                                              std::span<const Buffer<Vec3>> on_patches,
                                              bool walls) const {
  Vec3 sum{};
  double total = 0;
  Walls closed;
  for (const std::uint32_t i : (*of_faces_.by_point)[point]) {
    const Share& share = of_faces_.all[i];
    const Face& face = faces_[share.source];
    if (face.patch >= on_patches.size() || on_patches[face.patch].empty()) continue;
    const Vec3 value = on_patches[face.patch][face.index];
    if (walls && value == Vec3{}) return value;
    if (walls && face.normal != Vec3{} &&
        std::abs(dot(value, face.normal)) <= least_outflow * length(value)) {
      closed.add(face.normal);
    }
    sum = sum + share.weight * value;
    total += share.weight;
  }
  if (total == 0) return std::nullopt;
  return closed.confine((1 / total) * sum);
}

Buffer<Vec3> CellAverages::at_points(std::span<const Vec3> on_cells,
                                     std::span<const Buffer<Vec3>> on_patches, bool walls) const {
  Buffer<Vec3> values(twins_.size());
  for_each_index(values.size(), 8192, [&](std::size_t point) {
    if (const std::optional<Vec3> known = on_boundary(twins_[point], on_patches, walls)) {
      values[point] = *known;
      return;
    }
    Vec3 sum{};
    double total = 0;
    for (const std::uint32_t i : (*of_cells_.by_point)[twins_[point]]) {
      const Share& share = of_cells_.all[i];
      sum = sum + share.weight * on_cells[share.source];
      total += share.weight;
    }
    values[point] = total > 0 ? (1 / total) * sum : sum;
  });
  return values;
}

}  // namespace codims::tracing
