#include "operators/group_table.hpp"

#include <algorithm>
#include <codims/error.hpp>
#include <utility>

namespace codims {
namespace {

// While the slots fit the cache, a sparse table is the faster: a collision is a mispredicted
// branch.
constexpr std::size_t sparse_slots = std::size_t{1} << 14;

}  // namespace

GroupTable::GroupTable(std::vector<Type> types) : format_(std::move(types)) {}

Buffer<Row> GroupTable::add(const Batch& keys) {
  const std::size_t before = size();
  Buffer<Row> groups(keys.rows);
  for (std::size_t begin = 0; begin < keys.rows; begin += batch_rows) {
    const Batch part = keys.slice(begin, std::min(batch_rows, keys.rows - begin));
    if (format_.exact()) {
      find_or_add<true>(format_.pack(part), part[0].nulls(), &groups[begin]);
    } else {
      find_or_add<false>(format_.pack(part), {}, &groups[begin]);
    }
  }
  for (const Column& column : keys.columns) {
    if (size() > before && column.type().kind() == Type::handle) handles_.retain_storage_of(column);
  }
  return groups;
}

template <bool exact>
void GroupTable::find_or_add(const KeyFormat::Packed& keys, std::span<const bool> nulls,
                             Row* groups) {
  const std::size_t rows = keys.hashes.size();
  const std::size_t width = format_.width();
  const std::uint64_t* hashes = keys.hashes.data();
  HashSlot* slots = slots_.data();
  std::size_t mask = slots_.size() - 1;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::uint64_t* key = keys.words.data() + row * width;
    if (!nulls.empty() && nulls[row]) {
      if (null_group_ == no_row) null_group_ = new_group(key);
      groups[row] = null_group_;
      continue;
    }
    __builtin_prefetch(&slots[hashes[std::min(row + prefetch_distance, rows - 1)] & mask]);
    const std::uint64_t hash = hashes[row];
    const auto is_other = [&](const HashSlot& slot) {
      return slot.row != no_row &&
             (slot.hash != hash || !(exact || format_.equal(key, &words_[slot.row * width])));
    };
    std::size_t at = hash & mask;
    while (is_other(slots[at])) at = (at + 1) & mask;
    groups[row] = slots[at].row;
    if (groups[row] != no_row) continue;

    groups[row] = new_group(key);
    slots[at] = {hash, groups[row]};
    if (groups[row] >= mask / (mask < sparse_slots ? 8 : 2)) {
      reserve(mask);  // which doubles the slots
      slots = slots_.data();
      mask = slots_.size() - 1;
    }
  }
}

Row GroupTable::new_group(const std::uint64_t* key) {
  const std::size_t group = size();
  if (group == no_row) throw Error(ErrorKind::resource, "a query may have 4 billion groups");
  for (std::size_t word = 0; word < format_.width(); ++word) words_.push_back(key[word]);
  format_.own_text(&words_[group * format_.width()], *text_);
  return static_cast<Row>(group);
}

void GroupTable::reserve(std::size_t groups) {
  if (2 * groups < slots_.size()) return;
  const Buffer<HashSlot> old = std::exchange(slots_, free_slots(groups));
  const std::size_t mask = slots_.size() - 1;
  for (const HashSlot& slot : old) {
    if (slot.row == no_row) continue;
    std::size_t at = slot.hash & mask;
    while (slots_[at].row != no_row) at = (at + 1) & mask;
    slots_[at] = slot;
  }
}

Batch GroupTable::keys() const {
  Batch keys = format_.unpack(words_);
  if (null_group_ != no_row) keys.columns[0].writable_nulls()[null_group_] = true;
  for (Column& column : keys.columns) {
    if (column.type().kind() == Type::text) column.retain(text_);
    if (column.type().kind() == Type::handle) column.retain_storage_of(handles_);
  }
  return keys;
}

Buffer<std::uint64_t> GroupTable::hashes() const {
  Buffer<std::uint64_t> hashes(size());
  if (null_group_ != no_row) hashes[null_group_] = 0;
  for (const HashSlot& slot : slots_) {
    if (slot.row != no_row) hashes[slot.row] = slot.hash;
  }
  return hashes;
}

}  // namespace codims
