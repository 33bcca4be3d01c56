#include "wrappers/vtk/patches.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <unordered_map>

#include "wrappers/reading.hpp"
#include "wrappers/vtk/cell_types.hpp"

namespace codims::vtk {
namespace {

constexpr std::uint32_t unmatched = UINT32_MAX;

struct PlaceHash {
  std::size_t operator()(const Vec3& point) const {
    std::size_t hash = 0;
    for (const double coordinate : {point.x, point.y, point.z}) {
      // Adding zero takes the sign from a negative zero.
      hash =
          std::rotl(hash * 0x9e3779b97f4a7c15, 31) + std::bit_cast<std::uint64_t>(coordinate + 0);
    }
    return hash;
  }
};

// The points of two meshes, numbered so that those at one place have one number.
struct Places {
  std::vector<std::uint32_t> of_sides;
  std::vector<std::uint32_t> of_domain;  // unmatched where the sides have no point
};

Places number_places(const Geometry& domain, const Geometry& sides) {
  const bool single = std::get<Mesh>(domain.shape).points.type == ScalarType::float32 ||
                      std::get<Mesh>(sides.shape).points.type == ScalarType::float32;
  const auto place = [single](const Geometry& geometry, std::size_t point) {
    const Vec3 p = geometry.point(point);
    if (!single) return p;
    return Vec3{static_cast<float>(p.x), static_cast<float>(p.y), static_cast<float>(p.z)};
  };
  std::unordered_map<Vec3, std::uint32_t, PlaceHash> numbers;
  Places places;
  for (std::uint32_t point = 0; point < sides.point_count(); ++point) {
    places.of_sides.push_back(numbers.emplace(place(sides, point), point).first->second);
  }
  for (std::size_t point = 0; point < domain.point_count(); ++point) {
    const auto found = numbers.find(place(domain, point));
    places.of_domain.push_back(found == numbers.end() ? unmatched : found->second);
  }
  return places;
}

// For each corner of each face, a point of the domain. Where a seam doubles points, all those of a
// face must come from one cell.
std::vector<std::uint32_t> match_faces(const Geometry& domain, const Geometry& sides) {
  const Places places = number_places(domain, sides);
  const IndexLists& cells = std::get<Mesh>(domain.shape).cell_points;
  const IndexLists& faces = std::get<Mesh>(sides.shape).cell_points;
  std::vector<std::vector<std::size_t>> faces_from(places.of_sides.size());
  for (std::size_t face = 0; face < faces.ends.tuples; ++face) {
    const auto corners = list_at(faces, face);
    if (!corners.empty()) faces_from[places.of_sides[corners[0]]].push_back(face);
  }

  std::vector<std::uint32_t> matches(faces.items.tuples, unmatched);
  std::vector<std::uint32_t> found;
  for (std::size_t cell = 0; cell < cells.ends.tuples; ++cell) {
    const auto points = list_at(cells, cell);
    for (const std::uint32_t point : points) {
      if (places.of_domain[point] == unmatched) continue;
      for (const std::size_t face : faces_from[places.of_domain[point]]) {
        const auto corners = list_at(faces, face);
        found.clear();
        for (const std::uint32_t corner : corners) {
          const auto same = std::find_if(points.begin(), points.end(), [&](std::uint32_t own) {
            return places.of_domain[own] == places.of_sides[corner];
          });
          if (same == points.end()) break;
          found.push_back(*same);
        }
        if (found.size() < corners.size()) continue;
        std::copy(found.begin(), found.end(),
                  matches.begin() + (corners.data() - faces.items.values<std::uint32_t>().data()));
      }
    }
  }
  return matches;
}

}  // namespace

std::vector<Patch> find_patches(const Geometry& domain, std::span<const Piece> sides) {
  if (sides.empty() || !std::holds_alternative<Mesh>(domain.shape)) return {};
  const Geometry all{read_mesh(sides)};
  const std::vector<std::uint32_t> matches = match_faces(domain, all);

  struct Faces {
    std::vector<std::uint32_t> ends;
    std::vector<std::uint32_t> points;
  };
  std::vector<std::string> names;
  std::map<std::string, Faces> blocks;
  const std::uint32_t* match = matches.data();
  std::size_t face = 0;
  for (const Piece& piece : sides) {
    if (!blocks.contains(piece.block)) names.push_back(piece.block);
    Faces& own = blocks[piece.block];
    for (std::size_t i = 0; i < piece.shown_cell_count(); ++i) {
      const std::size_t count = list_at(std::get<Mesh>(all.shape).cell_points, face++).size();
      own.points.insert(own.points.end(), match, match + count);
      own.ends.push_back(static_cast<std::uint32_t>(own.points.size()));
      match += count;
    }
  }
  std::vector<Patch> patches;
  for (const std::string& name : names) {
    const Faces& own = blocks[name];
    if (own.ends.empty() ||
        std::find(own.points.begin(), own.points.end(), unmatched) != own.points.end())
      continue;
    patches.push_back({name, {array_of(own.ends), array_of(own.points)}});
  }
  return patches;
}

}  // namespace codims::vtk
