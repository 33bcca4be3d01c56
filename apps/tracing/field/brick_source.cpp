#include "apps/tracing/field/brick_source.hpp"

#include <fmt/core.h>

#include <codims/error.hpp>
#include <tuple>

#include "apps/tracing/field/parallel.hpp"

namespace codims::tracing {
namespace {

// Six sides of each are numbered in 32 bits.
constexpr std::size_t most_bricks = UINT32_MAX / 6;

// A 2-D mesh may stray from its plane by this share of its width, as coordinates in text do.
constexpr double flatness = 1e-4;

std::optional<Brick> standard_brick(CellType type, std::span<const std::uint32_t> ids,
                                    std::size_t cell) {
  const auto brick = [&](Brick::Form form, const std::array<std::uint8_t, 8>& order) {
    const auto [a, b, c, d, e, f, g, h] = order;
    return Brick{{ids[a], ids[b], ids[c], ids[d], ids[e], ids[f], ids[g], ids[h]},
                 {},
                 static_cast<std::uint32_t>(cell),
                 form};
  };
  if (type == pixel_type) return brick(Brick::square, {0, 1, 2, 3, 0, 1, 2, 3});
  switch (type) {
    case CellType::hexahedron: return brick(Brick::cube, {0, 1, 3, 2, 4, 5, 7, 6});
    case CellType::voxel: return brick(Brick::cube, {0, 1, 2, 3, 4, 5, 6, 7});
    case CellType::pyramid: return brick(Brick::pyramid, {0, 1, 3, 2, 4, 4, 4, 4});
    case CellType::wedge: return brick(Brick::prism, {0, 1, 2, 2, 3, 4, 5, 5});
    case CellType::tetrahedron: return brick(Brick::simplex, {0, 1, 2, 2, 3, 3, 3, 3});
    case CellType::quad: return brick(Brick::square, {0, 1, 3, 2, 0, 1, 3, 2});
    case CellType::triangle: return brick(Brick::triangle, {0, 1, 2, 2, 0, 1, 2, 2});
    default: return std::nullopt;
  }
}

Plane plane_of(const Geometry& geometry, const std::string& path) {
  const Mesh& mesh = std::get<Mesh>(geometry.shape);
  const std::span<const std::uint8_t> types = mesh.cell_types.values<std::uint8_t>();
  std::vector<bool> used(geometry.point_count());
  Plane plane;
  Box bounds;
  for (std::size_t cell = 0; cell < types.size(); ++cell) {
    const Corners corners = corners_of(geometry, cell);
    if (kind_of_cell(types[cell]).dimension != 2 || corners.size() < 3) continue;
    plane.point = geometry.point(corners[0]);
    Vec3 before{};
    for (const std::size_t corner : corners) {
      used[corner] = true;
      bounds.include(geometry.point(corner));
      const Vec3 arm = geometry.point(corner) - plane.point;
      const Vec3 area = cross(std::exchange(before, arm), arm);
      plane.normal = dot(area, plane.normal) < 0 ? plane.normal - area : plane.normal + area;
    }
  }
  if (!std::isnormal(length(plane.normal))) {
    throw Error(ErrorKind::data, fmt::format("the cells of \"{}\" have no area", path));
  }
  plane.normal = unit(plane.normal);
  for (std::size_t point = 0; point < used.size(); ++point) {
    const double depth = dot(geometry.point(point) - plane.point, plane.normal);
    if (used[point]) plane.thickness = std::max(plane.thickness, std::abs(depth));
  }
  plane.thickness += rounding_of(ScalarType::float64, bounds);
  if (plane.thickness > flatness * largest_component(bounds.high - bounds.low) +
                            4 * rounding_of(mesh.points.type, bounds)) {
    throw Error(ErrorKind::data,
                fmt::format("\"{}\" is a curved surface, which cannot be traced through", path),
                "tracing needs solid cells, or 2-D cells that lie in one plane");
  }
  return plane;
}

// The same ring from its lowest corner, so that both of its cells cut it alike, however they number
// their points. Nothing unless it turns clearly the same way at every corner.
std::vector<std::uint32_t> as_convex(const Geometry& geometry,
                                     std::span<const std::uint32_t> ring) {
  constexpr double least_turn = 0.05;
  const std::size_t size = ring.size();
  std::vector<Vec3> places;
  places.reserve(size);
  for (const std::uint32_t id : ring) places.push_back(geometry.point(id));
  const auto lower = [](Vec3 a, Vec3 b) {
    return std::tie(a.x, a.y, a.z) < std::tie(b.x, b.y, b.z);
  };
  const std::size_t first = std::min_element(places.begin(), places.end(), lower) - places.begin();
  const std::size_t stride =
      lower(places[(first + 1) % size], places[(first + size - 1) % size]) ? 1 : size - 1;
  const auto at = [&](std::size_t i) { return (first + i * stride) % size; };

  Vec3 area{};
  for (std::size_t i = 2; i < size; ++i) {
    area = area + cross(places[at(i - 1)] - places[first], places[at(i)] - places[first]);
  }
  const Vec3 normal = unit(area);
  std::vector<std::uint32_t> ids(size);
  Vec3 heading = unit(places[first] - places[at(size - 1)]);
  for (std::size_t i = 0; i < size; ++i) {
    const Vec3 next = unit(places[at(i + 1)] - places[at(i)]);
    if (!(dot(cross(std::exchange(heading, next), next), normal) > least_turn)) return {};
    ids[i] = ring[at(i)];
  }
  return ids;
}

}  // namespace

std::vector<std::uint32_t> whole_face(const Mesh& mesh, std::size_t cell,
                                      std::vector<std::uint32_t> part) {
  std::vector<std::span<const std::uint32_t>> rings;
  const CellKind& kind = kind_of_cell(mesh.cell_types.values<std::uint8_t>()[cell]);
  if (kind.linear == CellType::polyhedron) {
    for (const std::uint32_t face : list_at(mesh.cell_faces, cell)) {
      rings.push_back(list_at(mesh.face_points, face));
    }
  } else if (kind.is_polygonal_prism()) {
    const std::span<const std::uint32_t> ids = list_at(mesh.cell_points, cell);
    rings = {ids.first(kind.corners / 2), ids.subspan(kind.corners / 2, kind.corners / 2)};
  }
  for (const std::span<const std::uint32_t> ring : rings) {
    const auto is_on_it = [&](std::uint32_t id) {
      return std::find(ring.begin(), ring.end(), id) != ring.end();
    };
    if (std::all_of(part.begin(), part.end(), is_on_it)) return {ring.begin(), ring.end()};
  }
  return part;
}

std::uint32_t Centres::add(std::span<const std::uint32_t> sources) {
  sources_.insert(sources_.end(), sources.begin(), sources.end());
  starts_.push_back(sources_.size());
  return static_cast<std::uint32_t>(own_points_ + starts_.size() - 2);
}

std::span<const std::uint32_t> Centres::sources(std::uint32_t point) const {
  if (point < own_points_) return {};
  const std::size_t centre = point - own_points_;
  return std::span(sources_).subspan(starts_[centre], starts_[centre + 1] - starts_[centre]);
}

Array Centres::extend(const Array& vectors) const {
  if (sources_.empty()) return vectors;
  const Array wide = vectors.as(ScalarType::float64);
  const std::span<const Vec3> own = vectors_in(wide);
  const Buffer<Vec3> all(own_points_ + starts_.size() - 1);
  std::copy(own.begin(), own.end(), all.begin());
  for_each_index(starts_.size() - 1, 8192, [&](std::size_t centre) {
    const auto ids = sources(static_cast<std::uint32_t>(own_points_ + centre));
    Vec3 sum{};
    for (const std::uint32_t id : ids) sum = sum + (own[id] - own[ids[0]]);
    all[own_points_ + centre] = own[ids[0]] + (1 / static_cast<double>(ids.size())) * sum;
  });
  return array_of_vectors(all);
}

BrickSource::BrickSource(const Geometry& geometry, const std::string& path)
    : geometry_(geometry),
      mesh_(std::get<Mesh>(geometry.shape)),
      types_(mesh_.cell_types.values<std::uint8_t>()),
      dimension_(dimension_of(mesh_)),
      centres_(geometry.point_count()) {
  if (dimension_ == 2) plane_ = plane_of(geometry, path);
  for (std::uint32_t cell = 0; cell < types_.size(); ++cell) {
    cut(cell);
    if (size() > most_bricks) {
      throw Error(ErrorKind::data,
                  fmt::format("\"{}\" has more than {} cells and parts of cells, too many to trace",
                              path, most_bricks));
    }
  }
}

std::optional<Brick> BrickSource::brick(std::size_t number) const {
  if (number >= types_.size()) {
    const Part& part = parts_[number - types_.size()];
    return standard_brick(part.type, part.ids, part.cell);
  }
  const CellKind& kind = kind_of_cell(types_[number]);
  if (kind.dimension != dimension_) return std::nullopt;
  return standard_brick(kind.linear, list_at(mesh_.cell_points, number), number);
}

void BrickSource::cut(std::uint32_t cell) {
  const CellKind& kind = kind_of_cell(types_[cell]);
  if (kind.dimension != dimension_) return;
  const Ids ids = list_at(mesh_.cell_points, cell);
  if (kind.linear == CellType::polyhedron) {
    cut_polyhedron(cell);
  } else if (kind.is_polygonal_prism()) {
    cut_prism(cell, ids.first(kind.corners));
  } else if (kind.linear == polygon_type) {
    cut_polygon(cell, ids, std::nullopt);
  } else if (kind.linear == strip_type) {
    for (std::size_t i = 2; i < ids.size(); ++i) {
      cut_polygon(cell, ids.subspan(i - 2, 3), std::nullopt);
    }
  }
}

void BrickSource::cut_prism(std::uint32_t cell, Ids corners) {
  const std::uint32_t apex = centres_.add(corners);
  const std::size_t sides = corners.size() / 2;
  const Ids low = corners.first(sides);
  const Ids high = corners.last(sides);
  cut_polygon(cell, low, apex);
  cut_polygon(cell, high, apex);
  for (std::size_t i = 0, before = sides - 1; i < sides; before = i++) {
    cut_polygon(cell, std::array{low[before], low[i], high[i], high[before]}, apex);
  }
}

void BrickSource::cut_polyhedron(std::uint32_t cell) {
  const Ids faces = list_at(mesh_.cell_faces, cell);
  std::vector<std::uint32_t> corners;
  for (const std::uint32_t face : faces) {
    const Ids ring = list_at(mesh_.face_points, face);
    corners.insert(corners.end(), ring.begin(), ring.end());
  }
  if (corners.empty()) return;
  const std::uint32_t apex = centres_.add(as_set(std::move(corners)));
  for (const std::uint32_t face : faces) cut_polygon(cell, list_at(mesh_.face_points, face), apex);
}

void BrickSource::cut_polygon(std::uint32_t cell, Ids ring, std::optional<std::uint32_t> apex) {
  if (ring.size() > 4) {
    cut_large_polygon(cell, ring, apex);
  } else if (ring.size() >= 3) {
    std::array<std::uint32_t, 5> ids{};
    *std::copy(ring.begin(), ring.end(), ids.begin()) = apex.value_or(0);
    const CellType flat = ring.size() == 3 ? CellType::triangle : CellType::quad;
    const CellType solid = ring.size() == 3 ? CellType::tetrahedron : CellType::pyramid;
    parts_.push_back({ids, cell, apex ? solid : flat});
  }
}

void BrickSource::cut_large_polygon(std::uint32_t cell, Ids ring,
                                    std::optional<std::uint32_t> apex) {
  const std::size_t size = ring.size();
  if (const std::vector<std::uint32_t> fan = as_convex(geometry_, ring); !fan.empty()) {
    for (std::size_t i = 1; i + 1 < size; i += 2) {
      const std::array quad{fan[0], fan[i], fan[i + 1], fan[(i + 2) % size]};
      cut_polygon(cell, Ids(quad).first(i + 2 < size ? 4 : 3), apex);
    }
    return;
  }
  const std::uint32_t centre = centre_of_face(ring);
  for (std::size_t i = 0; i < size; ++i) {
    cut_polygon(cell, std::array{centre, ring[i], ring[(i + 1) % size]}, apex);
  }
}

// The two cells of a face share its centre. After a clash of hashes they do not, which is a seam.
std::uint32_t BrickSource::centre_of_face(Ids ring) {
  const std::vector<std::uint32_t> corners = as_set({ring.begin(), ring.end()});
  const std::size_t hash = std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(corners.data()), std::span(corners).size_bytes()});
  if (const auto twin = unpaired_faces_.extract(hash)) {
    const Ids known = centres_.sources(twin.mapped());
    if (std::equal(known.begin(), known.end(), corners.begin(), corners.end())) {
      return twin.mapped();
    }
  }
  return unpaired_faces_[hash] = centres_.add(corners);
}

}  // namespace codims::tracing
