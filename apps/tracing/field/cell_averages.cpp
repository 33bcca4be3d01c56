#include "apps/tracing/field/cell_averages.hpp"

#include <numeric>
#include <tuple>

#include "apps/tracing/field/spatial_order.hpp"

namespace codims::tracing {
namespace {

Buffer<std::uint32_t> twins_in(const Geometry& geometry) {
  Buffer<std::uint32_t> twins(geometry.point_count());
  std::iota(twins.begin(), twins.end(), 0);
  if (!std::holds_alternative<Mesh>(geometry.shape)) return twins;
  const auto place = [&](std::size_t point) {
    const Vec3 position = geometry.point(point);
    return is_finite(position) ? position : Vec3{};
  };
  const SpaceCurve curve(box_around(twins.size(), place));
  const Buffer<std::uint64_t> keys(twins.size());
  for_each_index(keys.size(), 8192, [&](std::size_t i) { keys[i] = curve.key(place(i)); });
  // Twins have the same key, and few other points do.
  const Buffer<std::uint32_t> order = order_of_keys(keys.span());
  for (std::uint32_t *run = order.begin(), *end = run; run != order.end(); run = end) {
    end = std::find_if(run, order.end(), [&](std::uint32_t i) { return keys[i] != keys[*run]; });
    if (end - run == 1) continue;
    std::stable_sort(run, end, [&](std::uint32_t a, std::uint32_t b) {
      const auto [p, q] = std::pair(place(a), place(b));
      return std::tie(p.x, p.y, p.z) < std::tie(q.x, q.y, q.z);
    });
    for (const std::uint32_t* i = run + 1; i != end; ++i) {
      if (geometry.point(*i) == geometry.point(i[-1])) twins[*i] = twins[i[-1]];
    }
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
  cells_ = sources_with(geometry_->cell_count(), [&](std::size_t cell) {
    const bool holds_flow =
        mesh == nullptr ||
        kind_of_cell(mesh->cell_types.values<std::uint8_t>()[cell]).dimension == dimension;
    return holds_flow ? corners_of(*geometry_, cell) : Corners();
  });
  const auto ring_of = [&](std::size_t patch, std::size_t face) {
    const std::span<const std::uint32_t> ids = list_at(patches[patch].faces, face);
    return Corners(ids.begin(), ids.end());
  };
  for (std::size_t patch = 0; patch < patches.size(); ++patch) {
    for (std::size_t face = 0; face < patches[patch].faces.ends.tuples; ++face) {
      faces_.push_back({patch, face, normal_of_face(*geometry_, ring_of(patch, face))});
    }
  }
  patch_faces_ = sources_with(
      faces_.size(), [&](std::size_t i) { return ring_of(faces_[i].patch, faces_[i].index); });
  outer_faces_ = sources_with(outer_faces.size(), [&](std::size_t i) {
    return Corners(outer_faces[i].points.begin(), outer_faces[i].points.end());
  });
  if (outer_faces.empty()) return;
  wall_finder_.emplace(std::move(outer_faces), cells_.centres,
                       [this](std::size_t cell) { return cells_around(cell); });
}

CellAverages::Sources CellAverages::sources_with(
    std::size_t count, const std::function<Corners(std::size_t)>& corners) const {
  Sources sources{Buffer<Vec3>(count)};
  const Buffer<std::size_t> starts(count + 1);
  starts[0] = 0;
  for_each_index(count, 8192, [&](std::size_t i) { starts[i + 1] = corners(i).size(); });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const Buffer<std::uint32_t> points(starts[count]);
  for_each_index(count, 8192, [&](std::size_t i) {
    const Corners own = corners(i);
    if (own.empty()) return;
    const Vec3 first = geometry_->point(own[0]);
    Vec3 sum{};
    for (std::size_t k = 0; k < own.size(); ++k) {
      sum = sum + (geometry_->point(own[k]) - first);
      points[starts[i] + k] = twins_[own[k]];
    }
    sources.centres[i] = first + (1 / static_cast<double>(own.size())) * sum;
  });
  const Groups& groups = sources.by_point.emplace(points.size(), twins_.size(),
                                                  [&](std::size_t i) { return points[i]; });
  // The points have done their work, and their places now tell whose corner each was.
  const Buffer<std::uint32_t>& owners = points;
  for_each_index(count, 65536, [&](std::uint32_t i) {
    std::fill(owners.data() + starts[i], owners.data() + starts[i + 1], i);
  });
  for_each_index(owners.size(), 65536,
                 [&](std::size_t i) { groups.members[i] = owners[groups.members[i]]; });
  return sources;
}

double CellAverages::weight(Vec3 centre, Vec3 point) const {
  return 1 / std::max(length((1 / width_) * (point - centre)), 1e-20);
}

std::vector<std::uint32_t> CellAverages::cells_around(std::size_t cell) const {
  std::vector<std::uint32_t> cells;
  for (const std::size_t corner : corners_of(*geometry_, cell)) {
    const std::span<const std::uint32_t> more = cells_.at(twins_[corner]);
    cells.insert(cells.end(), more.begin(), more.end());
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
    const std::span<const std::uint32_t> faces = patch_faces_.at(twins_[point]);
    return std::any_of(faces.begin(), faces.end(),
                       [&](std::uint32_t face) { return value_on(face, on_patches) != nullptr; });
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
  for (const std::uint32_t face : patch_faces_.at(point)) {
    const Vec3* const value = value_on(face, on_patches);
    if (value == nullptr) continue;
    if (walls != nullptr && *value == Vec3{}) return *value;
    const Vec3 normal = faces_[face].normal;
    if (walls != nullptr && normal != Vec3{} &&
        std::abs(dot(*value, normal)) <= least_outflow * length(*value)) {
      walls->add(normal);
    }
    const double share = weight(patch_faces_.centres[face], geometry_->point(point));
    sum = sum + share * *value;
    total += share;
  }
  if (total == 0) return std::nullopt;
  return (1 / total) * sum;
}

Vec3 CellAverages::among_cells(std::size_t point, std::span<const Vec3> on_cells) const {
  Vec3 sum{};
  double total = 0;
  const Vec3 position = geometry_->point(point);
  for (const std::uint32_t cell : cells_.at(point)) {
    const double share = weight(cells_.centres[cell], position);
    sum = sum + share * on_cells[cell];
    total += share;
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
    for (const std::uint32_t face : outer_faces_.at(point)) {
      if (is_wall[face]) closed.add(wall_finder_->faces()[face].normal);
    }
    values[own] = closed.confine(stated ? *stated : among_cells(point, on_cells));
  });
  return values;
}

}  // namespace codims::tracing
