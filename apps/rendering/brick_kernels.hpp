#pragma once

#include <codims/block.hpp>
#include <codims/buffer.hpp>
#include <cstddef>
#include <cstdint>
#include <span>

#include "apps/rendering/transfer_function.hpp"

namespace codims {

// One thread's view of a row of bricks along x.
struct BrickRow {
  BrickRow(const Block& block, std::size_t bricks);

  // The bytes of a row's ranges: the least value of each brick and then the greatest of each, in
  // the block's own type.
  std::size_t range_bytes() const { return 2 * min.size() * scalar_size(block.scalar_type()); }

  // Finds the ranges from the points of each brick, leaving out NaN. They last until the next call.
  const std::byte* measure(std::size_t brick_y, std::size_t brick_z);

  // Fills `min` and `max`.
  void load(const std::byte* ranges);

  // Writes 0 for each loaded brick in which a sample may be visible, and `empty` for the rest.
  void mark(const Visibility& visibility, std::uint8_t empty, std::uint8_t* marks) const;

  const Block& block;
  Buffer<double> min;
  Buffer<double> max;
  Buffer<std::byte> scratch;
  Buffer<std::byte> measured;
};

// One axis of a chessboard distance transform: out[i] is the least max(|k|, in[i + k * stride])
// for |k| < reach.
void spread_distances(const std::uint8_t* in, std::size_t stride, std::size_t reach,
                      std::span<std::uint8_t> out);

}  // namespace codims
