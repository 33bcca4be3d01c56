#pragma once

#include <memory>

#include "operators/keys.hpp"

namespace codims {

// Numbers distinct keys from 0 in the order in which they arrive. NULL equals NULL here.
class GroupTable {
 public:
  explicit GroupTable(std::vector<Type> types);

  std::size_t size() const { return words_.size() / format_.width(); }

  // The group of each row.
  Buffer<Row> add(const Batch& keys);

  // Saves growing step by step to this many.
  void reserve(std::size_t groups);

  // One row for each group.
  Batch keys() const;

  // Of each group's key. The same key has the same hash in every table.
  Buffer<std::uint64_t> hashes() const;

 private:
  template <bool exact>
  void find_or_add(const KeyFormat::Packed& keys, std::span<const bool> nulls, Row* groups);
  Row new_group(const std::uint64_t* key);

  KeyFormat format_;
  Buffer<HashSlot> slots_ = free_slots(4);
  std::vector<std::uint64_t> words_;
  Row null_group_ = no_row;  // an exact key has no room to say that it is NULL
  std::shared_ptr<TextStore> text_ = std::make_shared<TextStore>();
  Column handles_;  // has no rows, but keeps the objects of handle keys alive
};

}  // namespace codims
