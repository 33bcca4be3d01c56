#include <fmt/format.h>

#include <codims/boundary.hpp>
#include <codims/text.hpp>
#include <unordered_map>

#include "apps/tracing/field/traced_cells.hpp"
#include "apps/tracing/field/vectors.hpp"
#include "apps/tracing/programs/flow_source.hpp"
#include "apps/tracing/seeds/generators.hpp"
#include "apps/tracing/seeds/mean_point.hpp"

namespace codims::tracing {
namespace {

// A seed is moved this share of the way to the middle of its cell, so rounding leaves it inside.
constexpr double patch_inset = 1e-3;

Patch patch_named(const Dataset& dataset, const std::string& name) {
  const auto* boundary = dynamic_cast<const Boundary*>(&dataset);
  const std::vector<Patch> patches =
      boundary != nullptr ? boundary->patches(0) : std::vector<Patch>();
  std::vector<std::string> names;
  for (const Patch& patch : patches) {
    if (patch.name == name) return patch;
    names.push_back(patch.name);
  }
  throw Error(ErrorKind::query,
              fmt::format("\"{}\" has no patch named \"{}\"", dataset.path(), name),
              names.empty() ? "it names no patches; seed_plane or an .stl file can cover an inlet"
                            : suggest(name, names));
}

// For each face, the middle of the cell that it is a side of.
std::vector<Vec3> middles_behind(const Geometry& geometry, const IndexLists& faces) {
  const Mesh& mesh = std::get<Mesh>(geometry.shape);
  std::vector<Vec3> middles(faces.ends.tuples);
  std::unordered_multimap<std::uint32_t, std::size_t> by_first_point;
  for (std::size_t face = 0; face < middles.size(); ++face) {
    by_first_point.emplace(list_at(faces, face).front(), face);
    middles[face] = mean_point(geometry, list_at(faces, face));
  }
  for (std::size_t cell = 0; cell < geometry.cell_count(); ++cell) {
    const std::span<const std::uint32_t> corners = list_at(mesh.cell_points, cell);
    const auto is_corner = [&](std::uint32_t point) {
      return std::find(corners.begin(), corners.end(), point) != corners.end();
    };
    for (const std::uint32_t corner : corners) {
      for (auto [at, end] = by_first_point.equal_range(corner); at != end; ++at) {
        const std::span<const std::uint32_t> face = list_at(faces, at->second);
        if (corners.size() > face.size() && std::all_of(face.begin(), face.end(), is_corner)) {
          middles[at->second] = mean_point(geometry, corners);
        }
      }
    }
  }
  return middles;
}

// Triangles, or on a 2-D mesh edges, to be picked by their size.
class PatchSurface {
 public:
  PatchSurface(const Geometry& geometry, const Patch& patch) {
    const std::vector<Vec3> middles = middles_behind(geometry, patch.faces);
    for (std::size_t face = 0; face < middles.size(); ++face) {
      const std::span<const std::uint32_t> points = list_at(patch.faces, face);
      if (points.size() == 2) {
        const Vec3 start = geometry.point(points[0]);
        const Vec3 edge = geometry.point(points[1]) - start;
        add({start, edge, {}, middles[face]}, length(edge));
        continue;
      }
      const Vec3 hub = mean_point(geometry, points);
      for (std::size_t i = 0; i < points.size(); ++i) {
        const Vec3 a = geometry.point(points[i]) - hub;
        const Vec3 b = geometry.point(points[(i + 1) % points.size()]) - hub;
        add({hub, a, b, middles[face]}, length(cross(a, b)));
      }
    }
    if (pieces_.empty()) {
      throw Error(ErrorKind::data, fmt::format("the patch \"{}\" is empty", patch.name));
    }
  }

  // `share` of the whole surface comes before the piece that is taken.
  Vec3 point(double share, SeedRandom& random) const {
    const auto at = std::lower_bound(totals_.begin(), totals_.end() - 1, share * totals_.back());
    const Piece& piece = pieces_[at - totals_.begin()];
    double u = random.next();
    double v = random.next();
    if (u + v > 1 && piece.b != Vec3{}) {
      u = 1 - u;
      v = 1 - v;
    }
    return between(piece.origin + u * piece.a + v * piece.b, piece.cell_middle, patch_inset);
  }

 private:
  struct Piece {
    Vec3 origin, a, b, cell_middle;
  };

  void add(const Piece& piece, double size) {
    if (!(size > 0)) return;
    pieces_.push_back(piece);
    totals_.push_back(size + (totals_.empty() ? 0 : totals_.back()));
  }

  std::vector<Piece> pieces_;
  std::vector<double> totals_;
};

void bind_seed_patch(Plan& node, Planner& planner) {
  patch_named(*bind_dataset(node, planner), node.call.options["name"].text());
  bind_generator(node, planner, seed_count(node.call.options));
}

// Each seed has an equal share of the area to itself, which covers it more evenly than chance.
SplitPtr open_seed_patch(const Plan& node, const std::vector<SplitPtr>&, Runtime& runtime) {
  return split_later([&options = node.call.options, &runtime] {
    const std::shared_ptr<const Dataset> dataset = open_dataset(options, runtime);
    const auto surface = std::make_shared<PatchSurface>(
        *dataset->geometry(0), patch_named(*dataset, options["name"].text()));
    return split_seeds(
        options, [surface, count = options["rows"].real()](std::size_t row, SeedRandom& random) {
          return surface->point((static_cast<double>(row) + random.next()) / count, random);
        });
  });
}

}  // namespace

void add_seed_patch(Registry& registry) {
  registry.add(TableProgram{
      {.name = "seed_patch",
       .options = {flow_option(),
                   {"name", Type::text, Option::required},
                   {"count", Type::integer},
                   {"random_seed", Type::integer}},
       .traits = {.summary = "Random seeds spread by area over a named part of a flow's boundary, "
                             "the same in every run."}},
      bind_seed_patch,
      open_seed_patch});
}

}  // namespace codims::tracing
