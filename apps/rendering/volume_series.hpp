#pragma once

#include <codims/block.hpp>
#include <codims/dataset.hpp>
#include <codims/stored_volume.hpp>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

namespace codims {

// One number at each point of a grid that has at least two points along each axis.
struct Snapshot {
  UniformGrid grid;
  Array values;
  bool read_once = false;  // so the values may be unaligned, and their pages need not stay
};

// One field of a data set, as a volume for each time. Values on cells stand at the cells' centres,
// a vector gives its length, and a single slice becomes a slab one voxel thick.
class VolumeSeries {
 public:
  // An empty name means the only or the preferred field.
  VolumeSeries(std::shared_ptr<const Dataset> dataset, std::string_view field);

  const FieldInfo& field() const { return field_; }

  // Reads no values.
  UniformGrid grid(std::size_t snapshot) const;
  std::array<bool, 3> doubled_axes() const;

  // Shares the snapshot with whoever still holds it from `hold`.
  std::shared_ptr<const Snapshot> read(std::size_t snapshot, bool once = false) const;
  std::shared_ptr<const Snapshot> hold(std::size_t snapshot);

  // Safe to call from several threads. The first call samples a few snapshots.
  VolumeSummary summary(bool read_once = false) const;

  // Of a block of a StoredVolume. It fetches nothing yet.
  DeferredVoxels stored_voxels(std::size_t snapshot, std::size_t id) const;

 private:
  const StoredVolume* stored() const { return dynamic_cast<const StoredVolume*>(dataset_.get()); }
  UniformGrid stored_grid(std::size_t snapshot) const;

  std::shared_ptr<const Dataset> dataset_;
  FieldInfo field_;
  mutable std::mutex held_mutex_;
  std::size_t held_number_ = 0;
  std::weak_ptr<const Snapshot> held_;
  mutable std::mutex summary_mutex_;
  mutable std::optional<VolumeSummary> summary_;
};

// For an upload. Nothing for a field that no name can choose.
std::optional<VolumeSummary> summary_to_store(const std::shared_ptr<const Dataset>& dataset,
                                              const FieldInfo& field);

// Throws unless the snapshot is a uniform grid.
UniformGrid uniform_grid_of(const Dataset& dataset, std::size_t snapshot);

}  // namespace codims
