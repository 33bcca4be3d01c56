#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <codims/boundary.hpp>

#include "wrappers/anatomy.hpp"
#include "wrappers/exnode/sources.hpp"
#include "wrappers/tables/info.hpp"

namespace codims {
namespace {

// These two keep a value from beginning with a minus, which CSV would mark as text with a "'".
std::string describe_span(double low, double high) {
  return "from " + Range{low, high}.describe(false);
}

std::string describe_vector(Vec3 v) {
  return fmt::format("({:.7g} {:.7g} {:.7g})", v.x + 0, v.y + 0, v.z + 0);
}

void describe_cells(const Mesh& mesh, Properties& out) {
  std::array<std::size_t, 256> counts{};
  for (const std::uint8_t type : mesh.cell_types.values<std::uint8_t>()) ++counts[type];
  for (std::size_t type = 0; type < counts.size(); ++type) {
    if (counts[type] == 0) continue;
    out.push_back(
        {"cells: " + cell_type_name(static_cast<CellType>(type)), std::to_string(counts[type])});
  }
}

void describe_grid(const UniformGrid& grid, Properties& out) {
  const auto spacing = [&](std::size_t axis) {
    return std::hypot(grid.axes[axis].x, grid.axes[axis].y, grid.axes[axis].z);
  };
  out.push_back({"dimensions", fmt::format("{} {} {}", grid.size[0], grid.size[1], grid.size[2])});
  out.push_back({"spacing", describe_vector({spacing(0), spacing(1), spacing(2)})});
  out.push_back({"origin", describe_vector(grid.origin)});
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (grid.axes[axis][axis] == spacing(axis)) continue;
    out.push_back({fmt::format("direction of axis {}", axis + 1),
                   describe_vector((1 / spacing(axis)) * grid.axes[axis])});
  }
}

void describe_geometry(const Geometry& geometry, Properties& out) {
  const auto* mesh = std::get_if<Mesh>(&geometry.shape);
  out.push_back({"kind", mesh != nullptr ? "unstructured mesh" : "uniform grid"});
  out.push_back({"points", std::to_string(geometry.point_count())});
  out.push_back({"cells", std::to_string(geometry.cell_count())});
  if (mesh != nullptr)
    describe_cells(*mesh, out);
  else
    describe_grid(std::get<UniformGrid>(geometry.shape), out);
  const auto [low, high] = geometry.bounds();
  for (std::size_t axis = 0; axis < 3; ++axis) {
    out.push_back({fmt::format("bounds {}", "xyz"[axis]), describe_span(low[axis], high[axis])});
  }
}

// All snapshots of a small series. Of a large one, the first, the last and some spread between.
std::vector<std::size_t> snapshots_to_read(const Dataset& dataset, const Geometry& geometry) {
  constexpr std::size_t byte_budget = 256 << 20;
  constexpr std::size_t most_snapshots = 100;
  std::size_t bytes = 1;
  for (const FieldInfo& field : dataset.fields()) {
    const bool on_points = field.location == FieldInfo::Location::points;
    bytes += (on_points ? geometry.point_count() : geometry.cell_count()) * field.components *
             scalar_size(field.type);
  }
  const std::size_t all = dataset.times().size();
  const std::size_t count =
      std::min(all, std::clamp<std::size_t>(byte_budget / bytes, 2, most_snapshots));
  std::vector<std::size_t> snapshots = {0};
  for (std::size_t i = 1; i < count; ++i) snapshots.push_back(i * (all - 1) / (count - 1));
  return snapshots;
}

void describe_series(const Dataset& dataset, std::span<const std::size_t> snapshots,
                     Properties& out) {
  const std::vector<double>& times = dataset.times();
  out.push_back({"snapshots", std::to_string(times.size())});
  if (times.size() == 1) return;
  out.push_back({"times", describe_span(times.front(), times.back())});
  const auto changed = std::find_if(snapshots.begin(), snapshots.end(), [&](std::size_t snapshot) {
    return dataset.geometry(snapshot) != dataset.geometry(0);
  });
  if (changed != snapshots.end()) {
    out.push_back({"mesh", fmt::format("has changed by time {:.7g}", times[*changed])});
  }
  if (snapshots.size() < times.size()) {
    out.push_back({"ranges", fmt::format("over {} of the snapshots", snapshots.size())});
  }
}

Range range_of_field(const Dataset& dataset, const FieldInfo& field,
                     std::span<const std::size_t> snapshots, Runtime& runtime) {
  if (const auto stored = exnode::stored_range(dataset, field, snapshots)) return *stored;
  Range range;
  for (const std::size_t snapshot : snapshots) {
    runtime.check_cancelled();
    range.add(range_of(dataset.read(field, snapshot)));
  }
  return range;
}

}  // namespace

Properties describe_dataset(const Dataset& dataset, Runtime& runtime) {
  Properties out;
  const std::shared_ptr<const Geometry> geometry = dataset.geometry(0);
  const std::vector<std::size_t> snapshots = snapshots_to_read(dataset, *geometry);
  describe_geometry(*geometry, out);
  if (const std::string space = anatomical_space(dataset); !space.empty())
    out.push_back({"space", space});
  if (const auto* boundary = dynamic_cast<const Boundary*>(&dataset)) {
    for (const Patch& patch : boundary->patches(0)) {
      out.push_back({"faces of patch " + patch.name, std::to_string(patch.faces.ends.tuples)});
    }
  }
  describe_series(dataset, snapshots, out);
  for (const FieldInfo& field : dataset.fields()) {
    const Range range = range_of_field(dataset, field, snapshots, runtime);
    const bool on_points = field.location == FieldInfo::Location::points;
    const std::string_view type = scalar_name(field.type);
    out.push_back(
        {fmt::format("{} field {}", on_points ? "point" : "cell", field.name),
         field.components == 1
             ? fmt::format("{}, {}", type, range.describe(field.type < ScalarType::float32))
             : fmt::format("{} x {}, magnitude {}", field.components, type,
                           range.describe(false))});
  }
  return out;
}

}  // namespace codims
