#pragma once

#include <codims/buffer.hpp>
#include <memory>
#include <vector>

#include "operators/functions/signature.hpp"

namespace codims::functions {

// Takes memory from allocate(), so that the states of many groups count toward the memory limit.
// Each block's owner lies in the cache line in front of it.
template <class T>
struct CountedAllocator {
  using value_type = T;
  using Owner = std::shared_ptr<std::byte>;
  static constexpr std::size_t header = 64;

  T* allocate(std::size_t count) {
    Owner owner = codims::allocate(header + count * sizeof(T), 1);
    std::byte* block = owner.get();
    new (block) Owner(std::move(owner));
    return reinterpret_cast<T*>(block + header);
  }
  void deallocate(T* values, std::size_t /*count*/) {
    // Moved out first, because the owner must not free the block that it lies in.
    const Owner owner =
        std::move(*reinterpret_cast<Owner*>(reinterpret_cast<std::byte*>(values) - header));
  }
  friend bool operator==(CountedAllocator, CountedAllocator) = default;
};

template <class T>
using CountedVector = std::vector<T, CountedAllocator<T>>;

// Registers an aggregate whose accumulator is made by `make(call)`. A result of Type::any stands
// for the type of the first argument.
void add_aggregate(Registry& registry, const Signature& signature, Kinds kinds, Type::Kind result,
                   std::unique_ptr<Accumulator> (*make)(const Expr& call));

inline Batch batch_of_one(Column column) {
  const std::size_t rows = column.size();
  return {{std::move(column)}, rows};
}

}  // namespace codims::functions
