#include "apps/tracing/field/cell_parts.hpp"

#include <numeric>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "apps/tracing/field/parallel.hpp"
#include "apps/tracing/field/scramble.hpp"

namespace codims::tracing {
namespace {

bool needs_cutting(const CellKind& kind, int dimension) {
  return kind.dimension == dimension && (kind.corners == 0 || kind.is_polygonal_prism());
}

// Cuts a run of cells, and numbers its centres as if there were no others.
class Cutter {
 public:
  using Ids = std::span<const std::uint32_t>;

  explicit Cutter(const Geometry& geometry)
      : centres(geometry.point_count()),
        geometry_(geometry),
        mesh_(std::get<Mesh>(geometry.shape)) {}

  void cut(std::uint32_t cell, const CellKind& kind) {
    cell_ = cell;
    const Ids ids = list_at(mesh_.cell_points, cell);
    if (kind.linear == CellType::polyhedron) {
      cut_polyhedron();
    } else if (kind.is_polygonal_prism()) {
      cut_prism(ids.first(kind.corners));
    } else if (kind.linear == polygon_type) {
      cut_polygon(ids, std::nullopt);
    } else {
      for (std::size_t i = 2; i < ids.size(); ++i) cut_polygon(ids.subspan(i - 2, 3), std::nullopt);
    }
  }

  Centres centres;
  std::vector<bool> is_of_face;  // for each centre
  std::vector<CellPart> parts;

 private:
  std::uint32_t add_centre(Ids sources, bool of_face) {
    is_of_face.push_back(of_face);
    return centres.add(sources);
  }

  void cut_prism(Ids corners) {
    const std::uint32_t apex = add_centre(corners, false);
    const std::size_t sides = corners.size() / 2;
    const Ids low = corners.first(sides);
    const Ids high = corners.last(sides);
    cut_polygon(low, apex);
    cut_polygon(high, apex);
    for (std::size_t i = 0, before = sides - 1; i < sides; before = i++) {
      cut_polygon(std::array{low[before], low[i], high[i], high[before]}, apex);
    }
  }

  void cut_polyhedron() {
    const Ids faces = list_at(mesh_.cell_faces, cell_);
    corners_.clear();
    for (const std::uint32_t face : faces) {
      const Ids ring = list_at(mesh_.face_points, face);
      corners_.insert(corners_.end(), ring.begin(), ring.end());
    }
    if (corners_.empty()) return;
    corners_ = as_set(std::move(corners_));
    const std::uint32_t apex = add_centre(corners_, false);
    for (const std::uint32_t face : faces) cut_polygon(list_at(mesh_.face_points, face), apex);
  }

  void cut_polygon(Ids ring, std::optional<std::uint32_t> apex) {
    const std::size_t size = ring.size();
    if (size <= 4) return add_part(ring, apex);
    if (make_fan(ring)) {
      for (std::size_t i = 1; i + 1 < size; i += 2) {
        const std::array quad{fan_[0], fan_[i], fan_[i + 1], fan_[std::min(i + 2, size - 1)]};
        add_part(Ids(quad).first(i + 2 < size ? 4 : 3), apex);
      }
      return;
    }
    const std::uint32_t centre = add_centre(as_set({ring.begin(), ring.end()}), true);
    for (std::size_t i = 0; i < size; ++i) {
      add_part(std::array{centre, ring[i], ring[(i + 1) % size]}, apex);
    }
  }

  void add_part(Ids ring, std::optional<std::uint32_t> apex) {
    if (ring.size() < 3) return;
    const std::uint32_t top = apex.value_or(0);
    const bool three = ring.size() == 3;
    const CellType flat = three ? CellType::triangle : CellType::quad;
    const CellType solid = three ? CellType::tetrahedron : CellType::pyramid;
    parts.push_back(
        {{ring[0], ring[1], ring[2], three ? top : ring[3], top}, cell_, apex ? solid : flat});
  }

  // The same ring from its lowest corner, so that both of its cells cut it alike, however they
  // number their points. False unless it turns clearly the same way at every corner.
  bool make_fan(Ids ring) {
    constexpr double least_turn = 0.05;
    fan_.assign(ring.begin(), ring.end());
    places_.clear();
    for (const std::uint32_t id : ring) places_.push_back(geometry_.point(id));
    const auto lower = [](Vec3 a, Vec3 b) {
      return std::tie(a.x, a.y, a.z) < std::tie(b.x, b.y, b.z);
    };
    const auto first = std::min_element(places_.begin(), places_.end(), lower) - places_.begin();
    std::rotate(places_.begin(), places_.begin() + first, places_.end());
    std::rotate(fan_.begin(), fan_.begin() + first, fan_.end());
    if (!lower(places_[1], places_.back())) {
      std::reverse(places_.begin() + 1, places_.end());
      std::reverse(fan_.begin() + 1, fan_.end());
    }

    Vec3 area{};
    for (std::size_t i = 2; i < ring.size(); ++i) {
      area = area + cross(places_[i - 1] - places_[0], places_[i] - places_[0]);
    }
    const Vec3 normal = unit(area);
    Vec3 heading = unit(places_[0] - places_.back());
    places_.push_back(places_[0]);
    for (std::size_t i = 0; i < ring.size(); ++i) {
      const Vec3 next = unit(places_[i + 1] - places_[i]);
      if (!(dot(cross(std::exchange(heading, next), next), normal) > least_turn)) return false;
    }
    return true;
  }

  const Geometry& geometry_;
  const Mesh& mesh_;
  std::uint32_t cell_ = 0;

  // Kept from cell to cell, to save allocating them.
  std::vector<std::uint32_t> corners_;
  std::vector<std::uint32_t> fan_;
  std::vector<Vec3> places_;
};

// Gathers the runs in order, and gives the two cells of a face the same centre. A cell that is
// stored twice is taken once, since its copy's parts would pass for its neighbours.
class PartGatherer {
 public:
  explicit PartGatherer(std::size_t own_points) : all{Centres(own_points)}, own_(own_points) {}

  void add(const Cutter& run) {
    constexpr std::uint32_t dropped = UINT32_MAX;
    std::vector<std::uint32_t> numbers(run.is_of_face.size(), dropped);
    // A solid's centre comes before those of its faces.
    bool is_copy = false;
    for (std::uint32_t i = 0; i < numbers.size(); ++i) {
      const Cutter::Ids sources = run.centres.sources(own_ + i);
      if (!run.is_of_face[i]) is_copy = !solids_.insert(mark_of(sources)).second;
      if (is_copy) continue;
      numbers[i] = run.is_of_face[i] ? centre_of_face(sources) : all.centres.add(sources);
    }
    for (CellPart part : run.parts) {
      for (std::uint32_t& id : part.ids) {
        if (id >= own_) id = numbers[id - own_];
      }
      if (part.ids.back() != dropped) all.parts.push_back(part);
    }
  }

  CellParts all;

 private:
  static std::uint64_t mark_of(Cutter::Ids corners) {
    return std::transform_reduce(corners.begin(), corners.end(), std::uint64_t{0}, std::plus(),
                                 scrambled);
  }

  std::uint32_t centre_of_face(Cutter::Ids corners) {
    const std::uint64_t mark = mark_of(corners);
    if (const auto twin = lone_faces_.extract(mark)) return twin.mapped();
    return lone_faces_[mark] = all.centres.add(corners);
  }

  std::uint32_t own_;
  std::unordered_set<std::uint64_t> solids_;
  std::unordered_map<std::uint64_t, std::uint32_t> lone_faces_;  // their centres, by their marks
};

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

CellParts cut_cells(const Geometry& geometry, int dimension, std::size_t most) {
  const Mesh& mesh = std::get<Mesh>(geometry.shape);
  const std::vector<std::uint8_t> kinds = types_in(mesh);
  PartGatherer gatherer(geometry.point_count());
  if (std::none_of(kinds.begin(), kinds.end(), [&](std::uint8_t type) {
        return needs_cutting(kind_of_cell(type), dimension);
      })) {
    return std::move(gatherer.all);
  }
  constexpr std::size_t run = 1024;
  const std::span<const std::uint8_t> types = mesh.cell_types.values<std::uint8_t>();
  const std::size_t runs_at_once = 8 * thread_count();
  for (std::size_t first = 0; first < types.size() && gatherer.all.parts.size() <= most;
       first += runs_at_once * run) {
    std::vector<Cutter> cutters(runs_at_once, Cutter(geometry));
    for_each_index(cutters.size(), 1, [&](std::size_t i) {
      const std::size_t end = std::min(first + (i + 1) * run, types.size());
      for (std::size_t cell = first + i * run; cell < end; ++cell) {
        const CellKind& kind = kind_of_cell(types[cell]);
        if (needs_cutting(kind, dimension)) cutters[i].cut(static_cast<std::uint32_t>(cell), kind);
      }
    });
    for (const Cutter& cutter : cutters) gatherer.add(cutter);
  }
  return std::move(gatherer.all);
}

}  // namespace codims::tracing
