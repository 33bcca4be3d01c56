#include <fmt/core.h>

#include <algorithm>
#include <codims/stored_volume.hpp>
#include <mutex>

#include "wrappers/boundary_bytes.hpp"
#include "wrappers/exnode/sources.hpp"
#include "wrappers/exnode/stored_data.hpp"
#include "wrappers/reading.hpp"

namespace codims::exnode {
namespace {

class StoredDataset final : public Dataset, public StoredVolume, public Boundary {
 public:
  explicit StoredDataset(std::shared_ptr<const StoredData> data)
      : data_(std::move(data)), node_(data_->node()) {
    for (const StoredSnapshot& snapshot : node_.snapshots) times_.push_back(snapshot.time);
    for (const StoredField& field : node_.fields) fields_.push_back(field.info);
  }

  const std::string& path() const override { return data_->path(); }
  const std::vector<double>& times() const override { return times_; }
  const std::vector<FieldInfo>& fields() const override { return fields_; }

  std::shared_ptr<const Geometry> geometry(std::size_t snapshot) const override {
    const std::size_t shape = node_.snapshots.at(snapshot).shape;
    const auto fetch = [&] {
      return std::make_shared<const Geometry>(data_->read_geometry(shape));
    };
    if (shape != node_.snapshots[0].shape) return fetch();
    const std::lock_guard lock(mutex_);
    if (!first_geometry_) first_geometry_ = fetch();
    return first_geometry_;
  }

  Array read(const FieldInfo& field, std::size_t snapshot) const override {
    return data_->read_whole(parts_of(field, snapshot));
  }

  std::vector<Patch> patches(std::size_t snapshot) const override {
    const std::size_t shape = node_.snapshots.at(snapshot).shape;
    const std::span<const Part> stored = node_.parts_of(Part::Of::patches, shape, 0);
    if (stored.empty()) return {};
    return decode_patches(bytes_of_array(data_->read(stored[0])),
                          std::get<MeshShape>(node_.shapes[shape]).tuples[0]);
  }

  std::vector<std::optional<Array>> read_on_patches(const FieldInfo& field,
                                                    std::size_t snapshot) const override {
    const std::span<const Part> stored = node_.parts_of(Part::Of::patch_values, snapshot, 0);
    if (stored.empty()) return {};
    return decode_patch_values(bytes_of_array(data_->read(stored[0])), patches(snapshot), field);
  }

  std::size_t block_count() const override { return node_.block_count; }

  std::optional<VolumeSummary> summary(const FieldInfo& field) const override {
    return node_.fields.at(index_of(field)).summary;
  }

  std::optional<std::array<double, 2>> block_range(const BlockName& block) const override {
    const Range& range = part_of(block).range;
    if (range.low > range.high) return std::nullopt;
    return std::array{range.low, range.high};
  }

  StoredReads block_reads(const BlockName& block) const override {
    const Part& part = part_of(block);
    StoredReads reads{node_.access, {}, static_cast<double>(part.form.tuples)};
    for (std::size_t piece = part.first_piece; piece < part.end_piece; ++piece) {
      reads.blocks.push_back(node_.stored_block(node_.pieces[piece], path()));
    }
    return reads;
  }

  Array read_block(const BlockName& block) const override { return data_->read(part_of(block)); }

  std::span<const Part> parts_of(const FieldInfo& field, std::size_t snapshot) const {
    return node_.parts_of(Part::Of::field, snapshot, index_of(field));
  }

 private:
  std::size_t index_of(const FieldInfo& field) const {
    const auto found = std::find_if(fields_.begin(), fields_.end(), [&](const FieldInfo& own) {
      return own.name == field.name && own.location == field.location;
    });
    return static_cast<std::size_t>(found - fields_.begin());
  }

  const Part& part_of(const BlockName& block) const {
    return parts_of(block.field, block.snapshot)[block.id];
  }

  std::shared_ptr<const StoredData> data_;
  const ExNode& node_;
  std::vector<double> times_;
  std::vector<FieldInfo> fields_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Geometry> first_geometry_;
};

}  // namespace

std::shared_ptr<const Dataset> open_exnode(const std::string& path, Runtime& runtime) {
  auto data = StoredData::open(path, runtime);
  if (!data->node().holds_files()) return std::make_shared<StoredDataset>(std::move(data));
  const DatasetReader& reader = runtime.registry().reader_for(format_path(path, runtime));
  return reader.open(local_path(path, runtime), runtime);
}

std::optional<Range> stored_range(const Dataset& dataset, const FieldInfo& field,
                                  std::span<const std::size_t> snapshots) {
  const auto* stored = dynamic_cast<const StoredDataset*>(&dataset);
  if (stored == nullptr) return std::nullopt;
  Range range;
  for (const std::size_t snapshot : snapshots) {
    for (const Part& part : stored->parts_of(field, snapshot)) range.add(part.range);
  }
  // A NaN on the plane between two blocks was counted in both.
  return range.nans == 0 ? std::optional(range) : std::nullopt;
}

}  // namespace codims::exnode
