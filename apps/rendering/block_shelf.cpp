#include "apps/rendering/block_shelf.hpp"

#include <fmt/core.h>
#include <tbb/collaborative_call_once.h>

#include "apps/rendering/volume_source.hpp"

namespace codims {

class BlockShelf::LazyRow final : public Row {
 public:
  LazyRow(const BlockShelf& shelf, std::size_t snapshot, bool reused)
      : shelf_(shelf), snapshot_(snapshot), reused_(reused) {}

  std::shared_ptr<const Block> block(std::size_t id) override {
    tbb::collaborative_call_once(once_, [this] { fill(); });
    return blocks_.empty() ? make(id) : blocks_[id];
  }

 private:
  void fill() {
    grid_ = shelf_.series_->grid(snapshot_);
    if (shelf_.stored_ == nullptr) {
      held_ = shelf_.series_->hold(snapshot_);
    } else if (!reused_) {
      return;
    }
    blocks_.resize(Cut(grid_.size, shelf_.count_).count());
    for (std::size_t id = 0; id < blocks_.size(); ++id) blocks_[id] = make(id);
  }

  std::shared_ptr<const Block> make(std::size_t id) const {
    const Cut cut(grid_.size, shelf_.count_);
    if (held_) {
      const Voxels voxels = Voxels::whole(held_->values, grid_.size).from(cut.extent(id).first);
      return std::make_shared<Block>(shelf_.volume_, grid_, cut.count(), id, voxels);
    }
    return std::make_shared<Block>(shelf_.volume_, grid_, cut.count(), id,
                                   shelf_.series_->stored_voxels(snapshot_, id));
  }

  const BlockShelf& shelf_;
  std::size_t snapshot_;
  bool reused_;
  tbb::collaborative_once_flag once_;
  UniformGrid grid_ = {};
  std::shared_ptr<const Snapshot> held_;
  std::vector<std::shared_ptr<const Block>> blocks_;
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
                                              [series = series_] { return series->summary(); }})) {}

std::shared_ptr<BlockShelf::Row> BlockShelf::row(std::size_t snapshot, bool reused) {
  const std::lock_guard lock(mutex_);
  std::weak_ptr<Row>& known = in_use_[{snapshot, reused}];
  latest_ = known.lock();
  if (!latest_) known = latest_ = std::make_shared<LazyRow>(*this, snapshot, reused);
  std::erase_if(in_use_, [](const auto& entry) { return entry.second.expired(); });
  return latest_;
}

}  // namespace codims
