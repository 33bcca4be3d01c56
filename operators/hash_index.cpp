#include "operators/hash_index.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "operators/selection.hpp"

namespace codims {
namespace {

constexpr std::size_t fewest_rows_per_partition = std::size_t{1} << 16;
constexpr std::size_t most_index_partitions = 16;  // each reads all the hashes
constexpr std::size_t most_places_per_key = 8;     // where an array is as large as a hash table
constexpr std::size_t keys_between_checks = std::size_t{1} << 18;  // for cancellation
constexpr std::size_t sparse_keys = std::size_t{1} << 13;

std::vector<Type> column_types(const Batch& batch) {
  std::vector<Type> types;
  for (const Column& column : batch.columns) types.push_back(column.type());
  return types;
}

}  // namespace

HashIndex::HashIndex(Batch keys, const Runtime& runtime)
    : runtime_(runtime), keys_(std::move(keys)), format_(column_types(keys_)), next_(keys_.rows) {
  if (!index_dense_integers()) index_hashes();
}

// Most keys number something. An array over their range is far smaller than a hash table, and a
// probe's time is nearly all spent waiting for memory.
bool HashIndex::index_dense_integers() {
  if (keys_.columns.size() != 1 || keys_[0].type() != Type::integer) return false;
  const Column& column = keys_[0];
  const std::span<const std::int64_t> values = column.values<std::int64_t>();
  std::int64_t least = INT64_MAX;
  std::int64_t most = INT64_MIN;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (column.is_null(row)) continue;
    least = std::min(least, values[row]);
    most = std::max(most, values[row]);
  }
  least_ = static_cast<std::uint64_t>(least);
  const std::uint64_t span = static_cast<std::uint64_t>(most) - least_;
  if (most < least || span / most_places_per_key >= values.size()) return false;

  dense_ = Buffer<Row>(span + 2);  // the last stands for all keys outside the range
  std::fill(dense_.begin(), dense_.end(), no_row);
  for (auto row = static_cast<Row>(values.size()); row-- > 0;) {
    if (row % keys_between_checks == 0) runtime_.check_cancelled();
    if (column.is_null(row)) continue;
    next_[row] = std::exchange(dense_[static_cast<std::uint64_t>(values[row]) - least_], row);
    has_repeats_ |= next_[row] != no_row;
  }
  return true;
}

void HashIndex::index_hashes() {
  packed_ = format_.pack(keys_);
  const auto threads = static_cast<std::size_t>(tbb::this_task_arena::max_concurrency());
  partitions_.resize(std::clamp<std::size_t>(keys_.rows / fewest_rows_per_partition, 1,
                                             std::min(threads, most_index_partitions)));
  const Selection complete = Selection::complete_rows(keys_);
  std::atomic<bool> repeats = false;
  const auto index_partition = [&](std::size_t partition) {
    runtime_.check_cancelled();
    const Selection rows = complete.subset(Selection::where(complete.size(), [&](std::size_t i) {
      return partition_of(packed_.hashes[complete[i]], partitions_.size()) == partition;
    }));
    runtime_.check_cancelled();
    // A small table is kept sparse, as a collision is a mispredicted branch.
    Buffer<HashSlot>& slots = partitions_[partition];
    slots = free_slots(std::max(rows.size(), std::min(4 * rows.size(), sparse_keys)));
    if (format_.exact() ? fill<true>(slots, rows) : fill<false>(slots, rows)) repeats = true;
  };
  tbb::task_group_context group(tbb::task_group_context::isolated);
  tbb::parallel_for(std::size_t{0}, partitions_.size(), index_partition, group);
  has_repeats_ = repeats;
  packed_.hashes = {};
  if (format_.exact()) packed_.words = {};
}

template <bool exact>
std::size_t HashIndex::slot_for(const Buffer<HashSlot>& slots, std::uint64_t hash,
                                const std::uint64_t* key) const {
  const auto is_other = [&](const HashSlot& slot) {
    return slot.row != no_row &&
           (slot.hash != hash ||
            !(exact || format_.equal(key, &packed_.words[slot.row * format_.width()])));
  };
  const std::size_t mask = slots.size() - 1;
  std::size_t at = hash & mask;
  while (is_other(slots[at])) at = (at + 1) & mask;
  return at;
}

// Backward, so that each key's chain of rows ascends. Returns whether a key was repeated.
template <bool exact>
bool HashIndex::fill(Buffer<HashSlot>& slots, std::span<const Row> rows) {
  bool repeats = false;
  for (std::size_t i = rows.size(); i-- > 0;) {
    if (i % keys_between_checks == 0) runtime_.check_cancelled();
    const Row ahead = rows[i - std::min(i, prefetch_distance)];
    __builtin_prefetch(&slots[packed_.hashes[ahead] & (slots.size() - 1)]);
    const Row row = rows[i];
    const std::uint64_t hash = packed_.hashes[row];
    HashSlot& slot = slots[slot_for<exact>(slots, hash, &packed_.words[row * format_.width()])];
    repeats |= slot.row != no_row;
    next_[row] = slot.row;
    slot = {hash, row};
  }
  return repeats;
}

template <bool exact>
void HashIndex::find_all(const KeyFormat::Packed& probes, Row* found) const {
  const std::size_t rows = probes.hashes.size();
  const std::uint64_t* hashes = probes.hashes.data();
  const auto slots_of = [partitions = std::span(partitions_)](std::uint64_t hash) -> const auto& {
    return partitions[partition_of(hash, partitions.size())];
  };
  for (std::size_t row = 0; row < rows; ++row) {
    const std::uint64_t ahead = hashes[std::min(row + prefetch_distance, rows - 1)];
    __builtin_prefetch(&slots_of(ahead)[ahead & (slots_of(ahead).size() - 1)]);
    const Buffer<HashSlot>& slots = slots_of(hashes[row]);
    found[row] =
        slots[slot_for<exact>(slots, hashes[row], &probes.words[row * format_.width()])].row;
  }
}

void HashIndex::find_dense(std::span<const std::int64_t> probes, Row* found) const {
  const Row* first_rows = dense_.data();
  const std::uint64_t outside = dense_.size() - 1;
  for (std::size_t row = 0; row < probes.size(); ++row) {
    found[row] = first_rows[std::min(static_cast<std::uint64_t>(probes[row]) - least_, outside)];
  }
}

Buffer<Row> HashIndex::find(const Batch& probes) const {
  Buffer<Row> found(probes.rows);
  if (!format_.exact()) {
    // A NULL's bit matches no indexed key.
    find_all<false>(format_.pack(probes), found.data());
    return found;
  }
  if (dense_.empty()) {
    find_all<true>(format_.pack(probes), found.data());
  } else {
    find_dense(probes[0].values<std::int64_t>(), found.data());
  }
  const std::span<const bool> nulls = probes[0].nulls();
  for (std::size_t row = 0; row < nulls.size(); ++row) {
    if (nulls[row]) found[row] = no_row;
  }
  return found;
}

}  // namespace codims
