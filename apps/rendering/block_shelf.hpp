#pragma once

#include <codims/runtime.hpp>
#include <map>

#include "apps/rendering/volume_series.hpp"

namespace codims {

// The blocks of one field in one cut. All splits, and later statements, take them from here, and so
// share their values and whatever programs have derived from them. Safe to call from several
// threads.
class BlockShelf {
 public:
  // The blocks of one snapshot, which is read when the first of them is asked for.
  class Row {
   public:
    virtual ~Row() = default;

    // A stored block keeps its values, as far as memory allows, if it will be `reused` or has been
    // fetched before.
    virtual std::shared_ptr<const Block> block(std::size_t id, bool reused) = 0;
  };

  struct Choice {
    Options call;
    std::string field;  // empty for the only or the preferred one
    bool field_is_assumed;
    std::size_t count;
  };

  static std::shared_ptr<BlockShelf> open(const Choice& choice, Runtime& runtime);
  BlockShelf(const Choice& choice, std::shared_ptr<const Dataset> dataset);

  const VolumeSeries& series() const { return *series_; }

  // Null unless the data set is stored in this cut.
  const StoredVolume* stored() const { return stored_; }

  // The latest row stays on the shelf.
  std::shared_ptr<Row> row(std::size_t snapshot);

 private:
  class LazyRow;

  std::size_t count_;
  const StoredVolume* stored_;
  std::shared_ptr<VolumeSeries> series_;
  std::shared_ptr<const Volume> volume_;

  std::mutex mutex_;
  std::map<std::size_t, std::weak_ptr<Row>> in_use_;
  std::shared_ptr<Row> latest_;
};

// Null unless the data set is stored in that many blocks.
const StoredVolume* stored_in(const Dataset& dataset, std::size_t count);

}  // namespace codims
