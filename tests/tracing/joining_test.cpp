#include <doctest/doctest.h>

#include <map>
#include <set>

#include "apps/tracing/field/brick_domain.hpp"
#include "apps/tracing/field/tet_domain.hpp"
#include "tests/tracing/meshes.hpp"

namespace codims::testing {
namespace {

using namespace tracing;

// Against a map from each face's set of corners to its cells. `corners_on` gives a bit for each.
template <class Cell, class CornersOn>
void check_neighbours(std::span<const Cell> cells, const CornersOn& corners_on) {
  std::map<std::set<std::uint32_t>, std::vector<std::pair<std::uint32_t, std::size_t>>> faces;
  for (std::uint32_t cell = 0; cell < cells.size(); ++cell) {
    for (std::size_t side = 0; side < cells[cell].neighbours.size(); ++side) {
      std::set<std::uint32_t> corners;
      for (std::size_t k = 0; k < cells[cell].corners.size(); ++k) {
        if ((corners_on(cells[cell], side) >> k & 1) != 0) corners.insert(cells[cell].corners[k]);
      }
      if (corners.size() >= 3) faces[corners].emplace_back(cell, side);
    }
  }
  std::size_t wrong = 0;
  for (const auto& [corners, owners] : faces) {
    for (std::size_t i = 0; i < owners.size(); ++i) {
      const std::uint32_t expected = owners.size() == 2 ? owners[1 - i].first : no_neighbour;
      if (cells[owners[i].first].neighbours[owners[i].second] != expected) ++wrong;
    }
  }
  CHECK(faces.size() > cells.size());
  CHECK(wrong == 0);
}

// Each mesh has more cells than are joined in one run.
TEST_CASE("cells that share a face are neighbours, and no others") {
  const Geometry tets = tet_mesh({.n = 19, .jitter = 0.2, .shuffled = true});
  const auto tet_domain = make_domain(tets, "tets");
  check_neighbours(
      std::span(dynamic_cast<const TetDomain&>(*tet_domain).cells(), tets.cell_count()),
      [](const Tet&, std::size_t side) { return ~(1U << side); });
  for (const auto& [cut, n] : {std::pair(Cut::collapsed, 26), std::pair(Cut::pyramids, 18)}) {
    const Geometry mesh = cut_mesh(cut, {.n = n, .jitter = 0.2, .shuffled = true}).geometry;
    const auto domain = make_domain(mesh, "bricks");
    check_neighbours(
        std::span(dynamic_cast<const BrickDomain&>(*domain).cells(), mesh.cell_count()),
        [](const Brick& brick, std::size_t side) { return brick.corners_on(side); });
  }
}

TEST_CASE("polyhedra that are cut apart from each other leave no seam between them") {
  const int n = 13;
  const auto domain = make_domain(cut_mesh(Cut::polyhedra, {.n = n, .jitter = 0.2}).geometry, "p");
  for (const Vec3 to : random_points(200, {0, 0, 0}, {1, 1, 1})) {
    const Vec3 from{1 - to.y, to.x, 1 - to.z};
    REQUIRE(domain->walk(domain->find(from), from, to).end != Leg::at_boundary);
  }
}

TEST_CASE("a polyhedron that is stored twice holds no particle back") {
  Geometry geometry = cut_mesh(Cut::polyhedra, {.n = 3, .jitter = 0.2}).geometry;
  const std::size_t cells = geometry.cell_count();
  Mesh& mesh = std::get<Mesh>(geometry.shape);
  for (IndexLists* lists : {&mesh.cell_points, &mesh.cell_faces}) {
    Lists twice;
    for (std::size_t i = 0; i < 2 * cells; ++i) {
      const std::span<const std::uint32_t> ids = list_at(*lists, i / 2);
      twice.emplace_back(ids.begin(), ids.end());
    }
    *lists = lists_of(twice);
  }
  mesh.cell_types =
      array_of(std::vector(2 * cells, static_cast<std::uint8_t>(CellType::polyhedron)));
  const auto flow = field_of(geometry, [](Vec3, double) { return Vec3{1, 0, 0}; });
  for (const Particle& end :
       trace(*flow, random_points(50, {0, 0, 0}, {1, 1, 1}), {0.03, Method::rk4, 40})) {
    REQUIRE(status_name(end.status) == "left_domain");
    REQUIRE(end.point.x == doctest::Approx(1));
  }
}

}  // namespace
}  // namespace codims::testing
