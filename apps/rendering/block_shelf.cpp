#include "apps/rendering/block_shelf.hpp"

#include <fmt/core.h>
#include <tbb/collaborative_call_once.h>

#include <codims/memory.hpp>

#include "apps/rendering/volume_source.hpp"

namespace codims {

class BlockShelf::LazyRow final : public Row {
 public:
  LazyRow(const BlockShelf& shelf, std::size_t snapshot) : shelf_(shelf), snapshot_(snapshot) {}

  std::shared_ptr<const Block> block(std::size_t id, bool reused) override {
    tbb::collaborative_call_once(once_, [this] { fill(); });
    if (held_) return blocks_[id];
    const std::lock_guard lock(mutex_);
    if (blocks_[id]) return blocks_[id];
    std::shared_ptr<const Block> block = make_stored(id);
    // Those that came first stay, since a cycle through too many would else find none again.
    const Extent& extent = block->extent();
    const std::size_t bytes =
        extent.points(0) * extent.points(1) * extent.points(2) * scalar_size(block->scalar_type());
    if ((reused || (*fetched_)[id]) && kept_bytes_ + bytes <= memory_limit() / 3) {
      kept_bytes_ += bytes;
      blocks_[id] = block;
    }
    return block;
  }

 private:
  void fill() {
    grid_ = shelf_.series_->grid(snapshot_);
    const Cut cut(grid_.size, shelf_.count_);
    blocks_.resize(cut.count());
    if (shelf_.stored_ != nullptr) {
      fetched_ = std::make_shared<std::vector<std::atomic<bool>>>(cut.count());
      return;
    }
    held_ = shelf_.series_->hold(snapshot_);
    for (std::size_t id = 0; id < cut.count(); ++id) {
      const Voxels voxels = Voxels::whole(held_->values, grid_.size).from(cut.extent(id).first);
      blocks_[id] = std::make_shared<Block>(shelf_.volume_, grid_, cut.count(), id, voxels);
    }
  }

  std::shared_ptr<const Block> make_stored(std::size_t id) const {
    DeferredVoxels voxels = shelf_.series_->stored_voxels(snapshot_, id);
    voxels.fetch = [fetch = voxels.fetch, fetched = fetched_, id] {
      (*fetched)[id] = true;
      return fetch();
    };
    return std::make_shared<Block>(shelf_.volume_, grid_, blocks_.size(), id, std::move(voxels));
  }

  const BlockShelf& shelf_;
  std::size_t snapshot_;
  tbb::collaborative_once_flag once_;
  UniformGrid grid_ = {};
  std::shared_ptr<const Snapshot> held_;
  std::vector<std::shared_ptr<const Block>> blocks_;  // null where a stored one is not kept

  std::mutex mutex_;
  std::shared_ptr<std::vector<std::atomic<bool>>> fetched_;
  std::size_t kept_bytes_ = 0;
};

const StoredVolume* stored_in(const Dataset& dataset, std::size_t count) {
  const auto* stored = dynamic_cast<const StoredVolume*>(&dataset);
  return stored != nullptr && stored->block_count() == count ? stored : nullptr;
}

std::shared_ptr<BlockShelf> BlockShelf::open(const Choice& choice, Runtime& runtime) {
  const std::string key =
      fmt::format("blocks {} {} {} {} {}", choice.count, choice.field_is_assumed,
                  choice.field.size(), choice.field, volume_key(choice.call));
  return runtime.shared<BlockShelf>(
      key, [&] { return std::make_shared<BlockShelf>(choice, open_volume(choice.call, runtime)); });
}

BlockShelf::BlockShelf(const Choice& choice, std::shared_ptr<const Dataset> dataset)
    : count_(choice.count),
      stored_(stored_in(*dataset, choice.count)),
      series_(std::make_shared<VolumeSeries>(std::move(dataset), choice.field)),
      volume_(std::make_shared<Volume>(Volume{choice.field_is_assumed ? series_->field().name : "",
                                              [series = series_] { return series->summary(); },
                                              series_->doubled_axes()})) {}

std::shared_ptr<BlockShelf::Row> BlockShelf::row(std::size_t snapshot) {
  const std::lock_guard lock(mutex_);
  std::weak_ptr<Row>& known = in_use_[snapshot];
  latest_ = known.lock();
  if (!latest_) known = latest_ = std::make_shared<LazyRow>(*this, snapshot);
  std::erase_if(in_use_, [](const auto& entry) { return entry.second.expired(); });
  return latest_;
}

}  // namespace codims
