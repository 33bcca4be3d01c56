#include "apps/tracing/resample/resample.hpp"

#include <map>
#include <mutex>

#include "apps/tracing/field/field_choice.hpp"
#include "apps/tracing/field/parallel.hpp"
#include "apps/tracing/resample/lattice.hpp"
#include "apps/tracing/resample/probe.hpp"
#include "wrappers/components.hpp"
#include "wrappers/dataset_view.hpp"
#include "wrappers/raw/raw.hpp"

namespace codims::tracing {
namespace {

// The default view samples several snapshots, which are then drawn.
constexpr std::size_t most_kept_bytes = std::size_t{128} << 20;

// One snapshot as a steady data set, so that its mesh may differ from the others'.
class OneSnapshot final : public DatasetView {
 public:
  OneSnapshot(const std::shared_ptr<const Dataset>& series, std::size_t snapshot)
      : DatasetView(series),
        snapshot_(snapshot),
        times_{series->times()[snapshot]},
        geometry_(series->geometry(snapshot)) {}

  const std::vector<double>& times() const override { return times_; }
  std::shared_ptr<const Geometry> geometry(std::size_t) const override { return geometry_; }
  Array read(const FieldInfo& field, std::size_t) const override {
    return DatasetView::read(field, snapshot_);
  }
  std::vector<Patch> patches(std::size_t) const override { return DatasetView::patches(snapshot_); }
  std::vector<std::optional<Array>> read_on_patches(const FieldInfo& field,
                                                    std::size_t) const override {
    return DatasetView::read_on_patches(field, snapshot_);
  }

 private:
  std::size_t snapshot_;
  std::vector<double> times_;
  std::shared_ptr<const Geometry> geometry_;
};

LatticeWish wish_in(const Options& options) {
  LatticeWish wish;
  if (options.has("resolution")) wish.resolution = sizes_in(options, "resolution", 3);
  if (wish.resolution.size() == 2) {
    throw Error(ErrorKind::query, "a resolution is one count, or three as in '200x100x1'");
  }
  if (!options.has("low") && !options.has("high")) return wish;
  if (!options.has("low") || !options.has("high")) {
    throw Error(ErrorKind::query, "a box to resample needs both low and high");
  }
  const Box& box = wish.box.emplace(Box{options["low"].vec3(), options["high"].vec3()});
  if (!is_finite(box.high - box.low) || !box.holds(box.low, 0)) {
    throw Error(ErrorKind::query, "low must be finite, and nowhere above high");
  }
  return wish;
}

// The scalar that the file marks, or else the velocity. Empty if there is neither.
std::string likeliest_field(const Dataset& mesh) {
  for (const FieldInfo& field : mesh.fields()) {
    if (field.preferred && field.components == 1) return field.name;
  }
  try {
    return choose_velocity(mesh, "").name;
  } catch (const Error&) {
    return {};
  }
}

class ResampledDataset final : public Dataset {
 public:
  ResampledDataset(std::shared_ptr<const Dataset> mesh, const Options& options, Runtime& runtime)
      : mesh_(std::move(mesh)),
        runtime_(runtime),
        wish_(wish_in(options)),
        smooth_(options["smooth"]),
        first_(lattice_of(*mesh_->geometry(0))) {
    const std::string likeliest = likeliest_field(*mesh_);
    for (const FieldInfo& field : mesh_->fields()) {
      // Of a name on both points and cells, only one is offered.
      if (!field.name.empty() && &field != &mesh_->choose_field(field.name, field.components)) {
        continue;
      }
      sources_.push_back(&field);
      fields_.push_back({.name = field.name, .preferred = field.name == likeliest});
    }
  }

  const std::string& path() const override { return mesh_->path(); }
  const std::vector<double>& times() const override { return mesh_->times(); }
  const std::vector<FieldInfo>& fields() const override { return fields_; }

  std::shared_ptr<const Geometry> geometry(std::size_t snapshot) const override {
    const std::shared_ptr<const Geometry> own = mesh_->geometry(snapshot);
    return own == mesh_->geometry(0) ? first_ : lattice_of(*own);
  }

  Array read(const FieldInfo& field, std::size_t snapshot) const override {
    const std::lock_guard lock(mutex_);
    const std::pair key(field.name, snapshot);
    if (const auto known = kept_.find(key); known != kept_.end()) return known->second;
    const auto source = std::find_if(sources_.begin(), sources_.end(),
                                     [&](const FieldInfo* own) { return own->name == field.name; });
    Array values;
    in_isolation(
        [&] { values = sample(std::make_shared<OneSnapshot>(mesh_, snapshot), **source); });
    if ((kept_.size() + 1) * values.size() * sizeof(float) <= most_kept_bytes) kept_[key] = values;
    return values;
  }

 private:
  std::shared_ptr<const Geometry> lattice_of(const Geometry& geometry) const {
    return std::make_shared<const Geometry>(Geometry{lattice_over(geometry, wish_, path())});
  }

  Array sample(const std::shared_ptr<const Dataset>& snapshot, const FieldInfo& field) const {
    if (snapshot->geometry(0) != probed_) {
      const Geometry& cells = *snapshot->geometry(0);
      probed_ = nullptr;
      probe_ = std::make_unique<Probe>(cells, lattice_over(cells, wish_, path()), path());
      probed_ = snapshot->geometry(0);
    }
    // Whole numbers on cells are most often labels, which have no mean.
    const bool smooth = smooth_.is_null() ? field.type >= ScalarType::float32 : smooth_.boolean();
    if (field.location == FieldInfo::Location::cells && !smooth) {
      const Array values = snapshot->read(field, 0);
      return probe_->look_up(field.components == 1 ? values : magnitudes_of(values), runtime_);
    }
    if (field.components <= 3) return probe_->interpolate(snapshot, field, runtime_);
    const std::string name = field.name + ".magnitude";
    const std::shared_ptr<const Dataset> lengths = with_component(snapshot, name);
    return probe_->interpolate(lengths, lengths->choose_field(name, 1), runtime_);
  }

  std::shared_ptr<const Dataset> mesh_;
  const Runtime& runtime_;
  LatticeWish wish_;
  Value smooth_;
  std::shared_ptr<const Geometry> first_;
  std::vector<const FieldInfo*> sources_;
  std::vector<FieldInfo> fields_;

  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Geometry> probed_;
  mutable std::unique_ptr<const Probe> probe_;
  mutable std::map<std::pair<std::string, std::size_t>, Array> kept_;
};

}  // namespace

std::shared_ptr<const Dataset> resampled(std::shared_ptr<const Dataset> mesh,
                                         const Options& options, Runtime& runtime) {
  return std::make_shared<ResampledDataset>(std::move(mesh), options, runtime);
}

}  // namespace codims::tracing
