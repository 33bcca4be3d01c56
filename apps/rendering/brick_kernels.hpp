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

  // Fills `min` and `max` from the points of each brick, leaving out NaN.
  void measure(std::size_t brick_y, std::size_t brick_z);

  // Writes 0 for each measured brick in which a sample may be visible, and `empty` for the rest.
  void mark(const TransferFunction& transfer, std::uint8_t empty, std::uint8_t* marks) const;

  const Block& block;
  Buffer<double> min;
  Buffer<double> max;
  Buffer<std::byte> scratch;
};

// One axis of a chessboard distance transform: out[i] is the least max(|k|, in[i + k * stride])
// for |k| < reach.
void spread_distances(const std::uint8_t* in, std::size_t stride, std::size_t reach,
                      std::span<std::uint8_t> out);

}  // namespace codims
