#include "tests/tracing/meshes.hpp"

#include <random>

namespace codims::testing {
namespace {

using Ids = std::vector<std::uint32_t>;

// Points lie on a lattice of half cubes, and each side of the seam has its own.
class MeshCutter {
 public:
  explicit MeshCutter(const MeshRecipe& recipe) : recipe_(recipe) {}

  void add(Cut cut, std::array<int, 3> cube) {
    cube_ = cube;
    const Vec3 centre = (1.0 / recipe_.n) * Vec3{cube[0] + 0.5, cube[1] + 0.5, cube[2] + 0.5};
    if (recipe_.keeps && !recipe_.keeps(centre)) return;
    piece_ = centre.x < recipe_.seam_at_x ? 1 : 0;
    const bool flat = cut >= Cut::quads;
    const std::array<Ids, 6> sides = flat ? edges() : faces(cut == Cut::polyhedra);
    for (std::size_t side = 0; side < (flat ? 4 : 6); ++side) {
      if (cube[side / 2] == (side % 2 == 0 ? 0 : recipe_.n - 1)) {
        patches_[side].push_back(sides[side]);
      }
    }
    constexpr std::array columns{Cut::hexahedra, Cut::wedges, Cut::pyramids, Cut::polyhedra};
    add_cells(cut == Cut::mixed ? columns[(cube[0] + 2 * cube[1]) % 4] : cut, sides);
  }

  CutMesh finish() const {
    Mesh mesh{array_of_points(points_), array_of(types_), lists_of(cells_)};
    if (!faces_.empty()) {
      mesh.cell_faces = lists_of(cell_faces_);
      mesh.face_points = lists_of(faces_);
    }
    CutMesh result{{mesh}, {}};
    for (std::size_t side = 0; side < 6; ++side) {
      result.patches.push_back({{"xyz"[side / 2], "01"[side % 2]}, lists_of(patches_[side])});
    }
    return result;
  }

 private:
  std::uint32_t point(int x, int y, int z) {
    const std::array at{2 * cube_[0] + x, 2 * cube_[1] + y, 2 * cube_[2] + z};
    const auto [known, is_new] = ids_.emplace(std::pair(at, piece_), points_.size());
    if (!is_new) return known->second;
    std::mt19937 random(at[0] + 100 * at[1] + 10'000 * at[2]);
    const bool is_corner = x % 2 == 0 && y % 2 == 0 && z % 2 == 0;
    const double jitter = recipe_.jitter * (is_corner ? 1 : 0.2);
    const auto coordinate = [&](int i) {
      const double shake = std::uniform_real_distribution<double>(-jitter, jitter)(random);
      return (i / 2.0 + (i % (2 * recipe_.n) == 0 ? 0 : shake)) / recipe_.n;
    };
    const Vec3 place{coordinate(at[0]), coordinate(at[1]), coordinate(at[2])};
    points_.push_back(recipe_.warp ? recipe_.warp(place) : place);
    return known->second;
  }

  // By the bits of x, y and z.
  Ids corners(Ids bits) {
    for (std::uint32_t& id : bits) {
      const auto i = static_cast<int>(id);
      id = point(2 * (i & 1), i & 2, (i & 4) / 2);
    }
    return bits;
  }

  std::array<Ids, 6> edges() {
    return {corners({0, 2}), corners({1, 3}), corners({0, 1}), corners({2, 3})};
  }

  std::array<Ids, 6> faces(bool with_middles) {
    const auto wall = [&](int ax, int ay, int bx, int by) {
      Ids ring{point(ax, ay, 0), point(bx, by, 0), point(bx, by, 2), point(ax, ay, 2)};
      if (with_middles) {
        ring.insert(ring.begin() + 2, point(bx, by, 1));
        ring.push_back(point(ax, ay, 1));
      }
      return ring;
    };
    return {wall(0, 0, 0, 2), wall(2, 0, 2, 2),      wall(0, 0, 2, 0),
            wall(0, 2, 2, 2), corners({0, 1, 3, 2}), corners({4, 5, 7, 6})};
  }

  void cell(CellType type, Ids ids) {
    if (recipe_.shuffled && cells_.size() % 2 == 0 &&
        (type == CellType::hexahedron || type == CellType::wedge)) {
      std::rotate(ids.begin(), ids.begin() + std::ssize(ids) / 2, ids.end());
    }
    types_.push_back(static_cast<std::uint8_t>(type));
    cells_.push_back(std::move(ids));
    cell_faces_.emplace_back();
  }

  // In a mixed mesh, the top and bottom of a wedge meet only other wedges.
  void add_cells(Cut cut, const std::array<Ids, 6>& sides) {
    const auto two = [&](CellType type, const Ids& first, const Ids& second) {
      cell(type, corners(first));
      cell(type, corners(second));
    };
    switch (cut) {
      case Cut::hexahedra: return cell(CellType::hexahedron, corners({0, 1, 3, 2, 4, 5, 7, 6}));
      case Cut::voxels: return cell(CellType::voxel, corners({0, 1, 2, 3, 4, 5, 6, 7}));
      case Cut::wedges: return two(CellType::wedge, {0, 1, 3, 4, 5, 7}, {0, 3, 2, 4, 7, 6});
      case Cut::collapsed:
        return two(CellType::hexahedron, {0, 1, 3, 3, 4, 5, 7, 7}, {0, 0, 3, 2, 4, 4, 7, 6});
      case Cut::quads: return cell(CellType::quad, corners({0, 1, 3, 2}));
      case Cut::triangles: return two(CellType::triangle, {0, 1, 3}, {0, 2, 3});
      case Cut::polygons:
        cell(CellType::triangle, {point(0, 0, 0), point(2, 0, 0), point(1, 1, 0)});
        cell(CellType::triangle, {point(2, 2, 0), point(2, 0, 0), point(1, 1, 0)});
        cell(CellType::triangle, {point(0, 0, 0), point(0, 2, 0), point(1, 1, 0)});
        return cell(polygon_type, {point(0, 2, 0), point(2, 2, 0), point(1, 1, 0)});
      case Cut::pyramids:
        for (Ids base : sides) {
          base.push_back(point(1, 1, 1));
          cell(CellType::pyramid, base);
        }
        return;
      default: return add_polyhedron(sides);
    }
  }

  void add_polyhedron(const std::array<Ids, 6>& sides) {
    cell(CellType::polyhedron, {});
    for (const Ids& side : sides) {
      cell_faces_.back().push_back(static_cast<std::uint32_t>(faces_.size()));
      faces_.push_back(side);
      cells_.back().insert(cells_.back().end(), side.begin(), side.end());
    }
    cells_.back() = tracing::as_set(cells_.back());
  }

  const MeshRecipe& recipe_;
  std::array<int, 3> cube_{};
  int piece_ = 0;
  std::map<std::pair<std::array<int, 3>, int>, std::uint32_t> ids_;
  std::vector<Vec3> points_;
  std::vector<std::uint8_t> types_;
  Lists cells_;
  Lists cell_faces_;
  Lists faces_;
  std::array<Lists, 6> patches_;
};

}  // namespace

IndexLists lists_of(const Lists& lists) {
  Ids ends;
  Ids items;
  for (const Ids& list : lists) {
    items.insert(items.end(), list.begin(), list.end());
    ends.push_back(static_cast<std::uint32_t>(items.size()));
  }
  return {array_of(ends), array_of(items)};
}

CutMesh cut_mesh(Cut cut, const MeshRecipe& recipe) {
  MeshCutter cutter(recipe);
  const int n = recipe.n;
  for (int i = 0; i < n * n * (cut >= Cut::quads ? 1 : n); ++i) {
    cutter.add(cut, {i % n, i / n % n, i / n / n});
  }
  return cutter.finish();
}

}  // namespace codims::testing
