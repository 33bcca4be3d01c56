#pragma once

#include <codims/block.hpp>
#include <codims/buffer.hpp>
#include <cstddef>
#include <cstdint>

namespace codims {

// One bit for each point of a block: whether it is inside, which means at least the isovalue.
// Row y + z * (points along y) starts a new word, and ends with a copy of its last bit.
class Sides {
 public:
  enum Found : std::uint8_t { inside = 1, outside = 2, both = inside | outside };

  // Reads the block once, on all threads.
  Sides(const Block& block, double value);

  std::size_t words_per_row() const { return words_per_row_; }
  const std::uint64_t* row(std::size_t number) const { return &words_[number * words_per_row_]; }
  std::uint8_t found_in(std::size_t row) const { return found_[row]; }

 private:
  std::size_t words_per_row_;
  Buffer<std::uint64_t> words_;
  Buffer<std::uint8_t> found_;
};

}  // namespace codims
