#pragma once

#include <codims/block.hpp>
#include <codims/buffer.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "apps/rendering/transfer_function.hpp"

// A brick is a cube of a block's cells, counted from the block's first point.
namespace codims {

inline constexpr int brick_shift = 2;
inline constexpr std::size_t brick_cells = 1 << brick_shift;

// Where rays may leap. For each brick it holds 0 if a sample in it may be visible, and else a
// number n such that all bricks fewer than n away along every axis are empty too.
struct EmptySpace {
  Index3 bricks = {};
  Buffer<std::uint8_t> storage;
  const std::uint8_t* distances = nullptr;  // x varies fastest
  bool all_empty = false;
  bool none_empty = false;
};

// The block keeps the latest few. Once it has been asked about other values than at first, it
// keeps the range of each brick too, so that it never has to read its voxels for this again.
std::shared_ptr<const EmptySpace> empty_space_of(const Block& block, const Visibility& visibility);

// Leaves out NaN, and is empty if there is nothing else.
std::optional<ValueRange> value_range(const Block& block);

}  // namespace codims
