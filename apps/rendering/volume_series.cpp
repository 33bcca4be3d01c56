#include "apps/rendering/volume_series.hpp"

#include <fmt/core.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <codims/error.hpp>
#include <codims/text.hpp>
#include <codims/unaligned.hpp>
#include <cstring>

#include "apps/rendering/summary.hpp"
#include "wrappers/components.hpp"

namespace codims {
namespace {

constexpr std::size_t most_sampled_snapshots = 9;

// A scalar field if there is one that fits the name, and else one with more components.
const FieldInfo& choose_field(const Dataset& dataset, std::string_view name) {
  std::size_t components = SIZE_MAX;
  std::vector<std::string> names;
  for (const FieldInfo& field : dataset.fields()) {
    if (std::count(names.begin(), names.end(), field.name) == 0) names.push_back(field.name);
    if (name.empty() || same_name(field.name, name)) {
      components = std::min(components, field.components);
    }
  }
  if (components == SIZE_MAX && !names.empty()) {
    throw Error(ErrorKind::query,
                fmt::format("\"{}\" has no field named \"{}\"", dataset.path(), name),
                suggest(name, names));
  }
  return dataset.choose_field(name, components == SIZE_MAX ? 1 : components);
}

UniformGrid thickened(UniformGrid grid) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (grid.size[axis] > 1) continue;
    grid.size[axis] = 2;
    grid.origin = grid.origin - 0.5 * grid.axes[axis];
  }
  return grid;
}

Array thickened(const Array& values, Index3 from, Index3 to) {
  const Voxels source = Voxels::whole(values, from);
  const std::size_t size = scalar_size(values.type);
  const std::size_t points = to[0] * to[1] * to[2];
  const std::shared_ptr<std::byte> copy = allocate(points, size);
  const std::size_t row_bytes = from[0] * size;
  std::byte* out = copy.get();
  for (std::size_t z = 0; z < to[2]; ++z) {
    for (std::size_t y = 0; y < to[1]; ++y) {
      for (std::size_t x = 0; x < to[0]; x += from[0], out += row_bytes) {
        std::memcpy(out, source.address({0, y % from[1], z % from[2]}), row_bytes);
      }
    }
  }
  return {values.type, 1, points, copy};
}

// One number at each of the points `to`, from the field's own values at the points `from`.
Array numbers_of(Array values, Index3 from, Index3 to) {
  if (values.components > 1) values = magnitudes_of(values);
  return from == to ? values : thickened(values, from, to);
}

}  // namespace

UniformGrid uniform_grid_of(const Dataset& dataset, std::size_t snapshot) {
  const std::shared_ptr<const Geometry> geometry = dataset.geometry(snapshot);
  const auto* grid = std::get_if<UniformGrid>(&geometry->shape);
  if (grid == nullptr) {
    throw Error(ErrorKind::data, fmt::format("\"{}\" is a mesh, not a volume", dataset.path()),
                "a volume is a uniform grid, as in a .vti or NRRD file");
  }
  if (geometry->point_count() == 0) {
    throw Error(ErrorKind::data, fmt::format("\"{}\" has no points", dataset.path()));
  }
  return *grid;
}

VolumeSeries::VolumeSeries(std::shared_ptr<const Dataset> dataset, std::string_view field)
    : dataset_(std::move(dataset)), field_(choose_field(*dataset_, field)) {}

UniformGrid VolumeSeries::stored_grid(std::size_t snapshot) const {
  UniformGrid grid = uniform_grid_of(*dataset_, snapshot);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (field_.location != FieldInfo::Location::cells || grid.size[axis] == 1) continue;
    --grid.size[axis];
    grid.origin = grid.origin + 0.5 * grid.axes[axis];
  }
  return grid;
}

UniformGrid VolumeSeries::grid(std::size_t snapshot) const {
  return thickened(stored_grid(snapshot));
}

std::array<bool, 3> VolumeSeries::doubled_axes() const {
  const Index3 size = stored_grid(0).size;
  return {size[0] == 1, size[1] == 1, size[2] == 1};
}

std::shared_ptr<const Snapshot> VolumeSeries::read(std::size_t snapshot, bool once) const {
  if (const std::lock_guard lock(held_mutex_); snapshot == held_number_) {
    if (auto held = held_.lock()) return held;
  }
  const UniformGrid stored = stored_grid(snapshot);
  const UniformGrid thick = thickened(stored);
  const Array values = once && field_.components == 1 ? read_unaligned(*dataset_, field_, snapshot)
                                                      : dataset_->read(field_, snapshot);
  return std::make_shared<const Snapshot>(
      Snapshot{thick, numbers_of(values, stored.size, thick.size), once});
}

DeferredVoxels VolumeSeries::stored_voxels(std::size_t snapshot, std::size_t id) const {
  DeferredVoxels voxels{field_.type, stored()->block_range({field_, snapshot, id})};
  if (field_.components > 1) {
    visit_scalar(field_.type, [&]<class T>(std::type_identity<T>) {
      voxels.type = scalar_type_of<Magnitude<T>>();
      if (!voxels.range) return;
      for (double& end : *voxels.range) {
        // GCC 12 drops the rounding when it vectorizes the two conversions.
        const volatile auto rounded = static_cast<Magnitude<T>>(end);
        end = rounded;
      }
    });
  }
  const UniformGrid thick = grid(snapshot);
  const Index3 to = subgrid(thick, Cut(thick.size, stored()->block_count()).extent(id)).size;
  Index3 from = stored_grid(snapshot).size;
  for (std::size_t axis = 0; axis < 3; ++axis) from[axis] = std::min(from[axis], to[axis]);
  voxels.fetch = [source = std::shared_ptr<const StoredVolume>(dataset_, stored()), field = field_,
                  snapshot, id, from, to] {
    return Voxels::whole(numbers_of(source->read_block({field, snapshot, id}), from, to), to);
  };
  return voxels;
}

std::shared_ptr<const Snapshot> VolumeSeries::hold(std::size_t snapshot) {
  std::shared_ptr<const Snapshot> result = read(snapshot);
  const std::lock_guard lock(held_mutex_);
  held_ = result;
  held_number_ = snapshot;
  return result;
}

VolumeSummary VolumeSeries::summary(bool read_once) const {
  const std::lock_guard lock(summary_mutex_);
  if (!summary_ && stored() != nullptr) summary_ = stored()->summary(field_);
  if (summary_) return *summary_;
  const std::size_t last = dataset_->times().size() - 1;
  const std::size_t count = std::min(last + 1, most_sampled_snapshots);
  // Reading may use all threads, and this one must not take a task that needs the lock.
  return summary_.emplace(tbb::this_task_arena::isolate([&] {
    return summarize(
        count, [&](std::size_t i) { return read(i == 0 ? 0 : i * last / (count - 1), read_once); });
  }));
}

std::optional<VolumeSummary> summary_to_store(const std::shared_ptr<const Dataset>& dataset,
                                              const FieldInfo& field) {
  if (field.name.empty()) return std::nullopt;
  const VolumeSeries series(dataset, field.name);
  const FieldInfo& chosen = series.field();
  if (chosen.name != field.name || chosen.location != field.location) return std::nullopt;
  return series.summary(true);
}

}  // namespace codims
