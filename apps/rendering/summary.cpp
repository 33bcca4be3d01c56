#include "apps/rendering/summary.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <codims/mapped.hpp>
#include <cstring>
#include <limits>
#include <numbers>
#include <set>
#include <vector>

#include "apps/rendering/bricks.hpp"

namespace codims {
namespace {

constexpr std::size_t inner_probes = 1 << 16;
constexpr std::size_t face_probes = 6 << 9;
constexpr std::size_t fewest_telling_probes = 64;
constexpr std::size_t most_resident = 16 << 20;  // bytes of a snapshot that is read once

struct Probe {
  double value;
  double next;    // along x
  double middle;  // halfway through a thin volume; else NaN
  Vec3 place;
};

// The points of this sequence cover a cube evenly, and follow no pattern that a volume might have.
Index3 scattered_point(std::size_t number, const Index3& size) {
  constexpr std::array<std::uint32_t, 3> strides = {3518319155, 2882110345, 2360945575};
  const auto along = [&](std::size_t axis) {
    return std::size_t{static_cast<std::uint32_t>(number * strides[axis])} * size[axis] >> 32;
  };
  return {along(0), along(1), along(2)};
}

Vec3 place_of(const UniformGrid& grid, Index3 point) {
  return subgrid(grid, {point, point}).origin;
}

double value_at(const Voxels& voxels, Index3 point) {
  return visit_scalar(voxels.array.type, [&]<class T>(std::type_identity<T>) {
    T stored;
    std::memcpy(&stored, voxels.address(point), sizeof stored);
    return static_cast<double>(stored);
  });
}

template <class Choose>
void add_probes(const Snapshot& snapshot, std::size_t count, Choose point_at,
                std::vector<Probe>& probes) {
  const Voxels voxels = Voxels::whole(snapshot.values, snapshot.grid.size);
  const std::size_t first = probes.size();
  probes.resize(first + count);
  const std::optional<std::size_t> thin = thin_axis(snapshot.grid);
  const auto probe = [&](std::size_t i) {
    const Index3 point = point_at(first + i);
    const Index3 next = {std::min(point[0] + 1, snapshot.grid.size[0] - 1), point[1], point[2]};
    Index3 middle = point;
    if (thin) middle[*thin] = snapshot.grid.size[*thin] / 2;
    probes[first + i] = {value_at(voxels, point), value_at(voxels, next),
                         thin ? value_at(voxels, middle) : NAN, place_of(snapshot.grid, point)};
  };
  if (!snapshot.read_once) return tbb::parallel_for(std::size_t{0}, count, probe);

  // The probes would bring in every page, so they go in order and give back those behind them.
  std::vector<std::pair<std::size_t, std::size_t>> by_offset(count);
  for (std::size_t i = 0; i < count; ++i) {
    by_offset[i] = {voxels.index(point_at(first + i)) * scalar_size(voxels.array.type), i};
  }
  std::sort(by_offset.begin(), by_offset.end());
  std::size_t released = 0;
  for (const auto& [offset, i] : by_offset) {
    probe(i);
    if (offset - released > most_resident || i == by_offset.back().second) {
      release_mapped(voxels.array, std::exchange(released, offset), offset);
    }
  }
}

std::vector<double> finite_values(const std::vector<Probe>& probes) {
  std::vector<double> values;
  values.reserve(probes.size());
  for (const Probe& probe : probes) {
    if (std::isfinite(probe.value)) values.push_back(probe.value);
  }
  return values;
}

double median(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

// The points that lie farthest in directions that are spread evenly over a sphere.
std::array<Vec3, VolumeSummary::outline_points> outline_of(const std::vector<Probe>& probes) {
  std::array<Vec3, VolumeSummary::outline_points> outline;
  tbb::parallel_for(std::size_t{0}, outline.size(), [&](std::size_t i) {
    const double z = 1 - static_cast<double>(2 * i + 1) / outline.size();
    const double turn = 2 * std::numbers::pi * std::numbers::phi * static_cast<double>(i);
    const double x = std::sqrt(1 - z * z) * std::cos(turn);
    const double y = std::sqrt(1 - z * z) * std::sin(turn);
    double farthest = -std::numeric_limits<double>::infinity();
    outline[i] = probes.front().place;
    for (const Probe& probe : probes) {
      const Vec3 place = probe.place;
      const double along = x * place.x + y * place.y + z * place.z;
      if (along > farthest) {
        farthest = along;
        outline[i] = place;
      }
    }
  });
  return outline;
}

// Labels are whole numbers that come in patches, and jump from one to another. A measured value
// takes those between on its way, so it either lies in no patch or changes by one at a time.
bool are_labels(const std::vector<Probe>& striking) {
  std::set<double> in_patches;
  std::size_t level = 0;
  std::size_t jumps = 0;
  for (const Probe& probe : striking) {
    if (probe.value != std::trunc(probe.value)) return false;
    level += probe.next == probe.value ? 1 : 0;
    jumps += std::abs(probe.next - probe.value) > 1 ? 1 : 0;
  }
  if (2 * level < striking.size() || 3 * jumps < striking.size() - level) return false;
  for (const Probe& probe : striking) {
    if (probe.next == probe.value) in_patches.insert(probe.value);
  }
  const std::size_t strays =
      std::count_if(striking.begin(), striking.end(),
                    [&](const Probe& probe) { return !in_patches.contains(probe.value); });
  return in_patches.size() > 1 && 100 * strays < striking.size();
}

// As from a simulation in two dimensions, whose mesh is one cell thick.
bool is_extruded(const std::vector<Probe>& probes, double range) {
  std::size_t same = 0;
  std::size_t other = 0;
  for (const Probe& probe : probes) {
    const double change = std::abs(probe.middle - probe.value);
    if (std::isfinite(change)) ++(change < range / 1000 ? same : other);
  }
  return same > 100 * other;
}

struct Survey {
  std::vector<Probe> inside;
  std::vector<Probe> faces;
  std::vector<Probe> corners;
};

void add_snapshot(const Snapshot& snapshot, std::size_t share, Survey& survey) {
  const Index3& size = snapshot.grid.size;
  add_probes(
      snapshot, inner_probes / share, [&](std::size_t i) { return scattered_point(i, size); },
      survey.inside);
  const auto on_face = [&](std::size_t i) {
    Index3 point = scattered_point(i / 6, size);
    point[i % 3] = i % 2 * (size[i % 3] - 1);
    return point;
  };
  add_probes(snapshot, face_probes / share, on_face, survey.faces);
  const auto at_corner = [&](std::size_t i) { return grid_corner(size, i); };
  add_probes(snapshot, 8, at_corner, survey.corners);
}

// For features so small that the probes may have missed them, which takes every voxel.
std::vector<double> extremes(const Snapshot& snapshot) {
  const Index3& size = snapshot.grid.size;
  const Voxels voxels = Voxels::whole(snapshot.values, size);
  const std::size_t plane_bytes = voxels.plane_stride * scalar_size(voxels.array.type);
  const std::size_t layers = snapshot.read_once ? most_resident / plane_bytes + 1 : size[2];
  std::optional<ValueRange> whole;
  for (std::size_t z = 0; z + 1 < size[2]; z += layers) {
    const Extent slab = {{0, 0, z}, {size[0] - 1, size[1] - 1, std::min(z + layers, size[2] - 1)}};
    const Block block(nullptr, subgrid(snapshot.grid, slab), 1, 0, voxels.from(slab.first));
    if (const std::optional<ValueRange> own = value_range(block)) {
      whole =
          whole ? ValueRange{std::min(whole->min, own->min), std::max(whole->max, own->max)} : own;
    }
    if (snapshot.read_once) {
      release_mapped(voxels.array, z * plane_bytes, (slab.last[2] + 1) * plane_bytes);
    }
  }
  if (!whole || !std::isfinite(whole->max - whole->min)) return {};
  return {whole->min, whole->max};
}

}  // namespace

std::optional<std::size_t> thin_axis(const UniformGrid& grid) {
  constexpr std::size_t most_layers = 64;
  const auto length = [&](std::size_t axis) {
    const Vec3 along = grid.axes[axis % 3];
    return std::hypot(along.x, along.y, along.z) * static_cast<double>(grid.size[axis % 3] - 1);
  };
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const bool one_cell =
        grid.size[axis] == 2 && grid.size[(axis + 1) % 3] > 3 && grid.size[(axis + 2) % 3] > 3;
    if (one_cell) return axis;
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (grid.size[axis] <= most_layers &&
        4 * length(axis) < std::min(length(axis + 1), length(axis + 2))) {
      return axis;
    }
  }
  return std::nullopt;
}

VolumeSummary summarize(std::size_t count,
                        const std::function<std::shared_ptr<const Snapshot>(std::size_t)>& read) {
  Survey survey;
  for (std::size_t i = 0; i < count; ++i) add_snapshot(*read(i), count, survey);

  std::vector<double> usual = finite_values(survey.faces);
  // A field that was resampled from a mesh is NaN outside it, and has no background.
  const bool masked = 4 * usual.size() < 3 * survey.faces.size();
  if (masked) usual = finite_values(survey.inside);
  VolumeSummary summary = {.background = median(usual)};
  for (double& value : usual) value = std::abs(value - summary.background);
  // Of normal noise, one value in twenty thousand lies this many median deviations out.
  const double noise = masked ? -1 : 6 * median(usual);
  std::vector<Probe> striking;
  for (const Probe& probe : survey.inside) {
    if (std::abs(probe.value - summary.background) > noise) striking.push_back(probe);
  }

  // Where the faces vary as much as the inside, there is no object to tell from a background.
  const bool has_object = striking.size() >= fewest_telling_probes;
  std::vector<double> values = finite_values(has_object ? striking : survey.inside);
  for (std::size_t i = 0; i < count && !has_object && noise <= 0; ++i) {
    if (i == 0) values.clear();
    for (const double value : extremes(*read(i))) values.push_back(value);
  }
  if (values.empty()) values = {summary.background};
  std::sort(values.begin(), values.end());
  for (std::size_t i = 0; i < summary.quantiles.size(); ++i) {
    constexpr std::size_t steps = VolumeSummary::quantile_steps;
    summary.quantiles[i] = values[(i * (values.size() - 1) + steps / 2) / steps];
  }

  using Kind = VolumeSummary::Kind;
  summary.kind = masked || (!has_object && noise > 0) ? Kind::field
                 : has_object && are_labels(striking) ? Kind::labels
                                                      : Kind::object;
  if (summary.kind == Kind::field)
    summary.background = summary.quantiles[VolumeSummary::quantile_steps / 2];
  if (summary.kind != Kind::labels && is_extruded(survey.inside, values.back() - values.front())) {
    summary.kind = Kind::sheet;
  }

  // The picture closes in on an object that the probes have outlined well, unless it may move.
  const double faint = 0.08 * std::max(summary.background - summary.quantiles[1],
                                       summary.quantiles.rbegin()[1] - summary.background);
  if (summary.kind == Kind::object) {
    std::erase_if(striking, [&](const Probe& probe) {
      return std::abs(probe.value - summary.background) < faint;
    });
  }
  const bool outlined = (count == 1 || masked) && striking.size() > 4 * fewest_telling_probes;
  summary.outline = outline_of(outlined ? striking : survey.corners);
  return summary;
}

}  // namespace codims
