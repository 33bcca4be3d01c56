#include "apps/rendering/bricks.hpp"

#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <vector>

#include "apps/rendering/brick_kernels.hpp"

namespace codims {
namespace {

using Rows = tbb::blocked_range<std::size_t>;

constexpr std::size_t longest_leap = 16;  // in bricks

Index3 count_bricks(const Extent& extent) {
  const auto along = [&](std::size_t axis) { return (extent.points(axis) - 2) / brick_cells + 1; };
  return {along(0), along(1), along(2)};
}

// The rows of bricks, in pieces large enough to be worth a task.
Rows rows_of(const Index3& bricks) { return {0, bricks[1] * bricks[2], 1 + 4096 / bricks[0]}; }

// Marks one row of bricks in `every`.
void mark_bricks(const Block& block, const TransferFunction& transfer, const Index3& bricks,
                 std::size_t every, std::uint8_t* marks) {
  tbb::parallel_for(rows_of(bricks), [&](const Rows& rows) {
    BrickRow row(block, bricks[0]);
    for (std::size_t i = rows.begin(); i < rows.end(); ++i) {
      if (i % every != 0) continue;
      row.measure(i % bricks[1], i / bricks[1]);
      row.mark(transfer, longest_leap, marks + i * bricks[0]);
    }
  });
}

}  // namespace

EmptySpace find_empty_space(const Block& block, const TransferFunction& transfer) {
  EmptySpace space = {count_bricks(block.extent())};
  const Index3 strides = {1, space.bricks[0], space.bricks[0] * space.bricks[1]};
  const std::size_t count = strides[2] * space.bricks[2];
  // The search treats the bricks as one row with empty margins. Where it runs from the end of a
  // true row into the next, it can only find distances too short, which is safe.
  const std::size_t margin = std::min(longest_leap, space.bricks[2]) * strides[2];
  const auto with_margins = [&] {
    Buffer<std::uint8_t> buffer(count + 2 * margin);
    std::memset(buffer.data(), longest_leap, margin);
    std::memset(buffer.data() + margin + count, longest_leap, margin);
    return buffer;
  };

  space.storage = with_margins();
  std::uint8_t* const marks = space.storage.data() + margin;
  // If a sample of the rows has no empty brick, leaps would not repay the search of the rest.
  constexpr std::size_t sampled_rows = 97;
  const std::size_t every = (space.bricks[1] * space.bricks[2] / sampled_rows) | 1;
  std::memset(marks, 0, count);
  mark_bricks(block, transfer, space.bricks, every, marks);
  space.none_empty = std::memchr(marks, longest_leap, count) == nullptr;
  if (!space.none_empty && every > 1) mark_bricks(block, transfer, space.bricks, 1, marks);
  space.all_empty = std::memchr(marks, 0, count) == nullptr;
  if (!space.all_empty && !space.none_empty) {
    Buffer<std::uint8_t> next = with_margins();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      tbb::parallel_for(Rows(0, count, 1 << 16), [&](const Rows& part) {
        spread_distances(space.storage.data() + margin + part.begin(), strides[axis],
                         std::min(longest_leap, space.bricks[axis]),
                         next.span().subspan(margin + part.begin(), part.size()));
      });
      std::swap(space.storage, next);
    }
  }
  space.distances = space.storage.data() + margin;
  return space;
}

std::optional<ValueRange> value_range(const Block& block) {
  if (const auto& deferred = block.deferred()) {
    if (!deferred->range) return std::nullopt;
    return ValueRange{deferred->range->front(), deferred->range->back()};
  }
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto join = [](ValueRange a, ValueRange b) {
    return ValueRange{std::min(a.min, b.min), std::max(a.max, b.max)};
  };
  const Index3 bricks = count_bricks(block.extent());
  const ValueRange whole = tbb::parallel_reduce(
      rows_of(bricks), ValueRange{infinity, -infinity},
      [&](const Rows& rows, ValueRange range) {
        BrickRow row(block, bricks[0]);
        for (std::size_t i = rows.begin(); i < rows.end(); ++i) {
          row.measure(i % bricks[1], i / bricks[1]);
          for (std::size_t x = 0; x < bricks[0]; ++x) range = join(range, {row.min[x], row.max[x]});
        }
        return range;
      },
      join);
  if (whole.min > whole.max) return std::nullopt;
  return whole;
}

}  // namespace codims
