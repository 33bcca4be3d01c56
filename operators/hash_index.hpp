#pragma once

#include <codims/runtime.hpp>

#include "operators/keys.hpp"

namespace codims {

// Finds the rows that have a given key. A key with a NULL in it equals nothing. Built on all
// threads, and then safe to read from several.
class HashIndex {
 public:
  HashIndex(Batch keys, const Runtime& runtime);

  // For each probe, the first row with its key, or no_row.
  Buffer<Row> find(const Batch& probes) const;

  // The next row with the same key, or no_row.
  Row next(Row row) const { return next_[row]; }

  bool has_repeats() const { return has_repeats_; }

 private:
  bool index_dense_integers();
  void index_hashes();
  void find_dense(std::span<const std::int64_t> probes, Row* found) const;
  template <bool exact>
  std::size_t slot_for(const Buffer<HashSlot>& slots, std::uint64_t hash,
                       const std::uint64_t* key) const;
  template <bool exact>
  bool fill(Buffer<HashSlot>& slots, std::span<const Row> rows);
  template <bool exact>
  void find_all(const KeyFormat::Packed& probes, Row* found) const;

  const Runtime& runtime_;
  Batch keys_;
  KeyFormat format_;
  KeyFormat::Packed packed_;
  std::vector<Buffer<HashSlot>> partitions_;
  Buffer<Row> dense_;  // instead of the partitions: the first row of each integer from `least_` on
  std::uint64_t least_ = 0;
  Buffer<Row> next_;
  bool has_repeats_ = false;
};

}  // namespace codims
