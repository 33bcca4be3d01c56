#include "apps/rendering/bricks.hpp"

#include <tbb/collaborative_call_once.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>
#include <codims/bytes.hpp>
#include <cstring>
#include <limits>
#include <mutex>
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

// Calls `use(row, i, ranges)` with the ranges of one row of bricks in `every`.
template <class Use>
void visit_rows(const Block& block, const Buffer<std::byte>& known_ranges, std::size_t every,
                Use use) {
  const Index3 bricks = count_bricks(block.extent());
  tbb::parallel_for(rows_of(bricks), [&](const Rows& rows) {
    BrickRow row(block, bricks[0]);
    for (std::size_t i = rows.begin(); i < rows.end(); ++i) {
      if (i % every != 0) continue;
      use(row, i,
          known_ranges.empty() ? row.measure(i % bricks[1], i / bricks[1])
                               : &known_ranges[i * row.range_bytes()]);
    }
  });
}

Buffer<std::byte> measure_bricks(const Block& block) {
  const Index3 bricks = count_bricks(block.extent());
  const std::size_t row_bytes = BrickRow(block, bricks[0]).range_bytes();
  Buffer<std::byte> all(row_bytes * bricks[1] * bricks[2]);
  visit_rows(block, {}, 1, [&](BrickRow&, std::size_t i, const std::byte* ranges) {
    std::memcpy(&all[i * row_bytes], ranges, row_bytes);
  });
  return all;
}

EmptySpace find_empty_space(const Block& block, const Buffer<std::byte>& known_ranges,
                            const Visibility& visibility) {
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
  const auto mark = [&](BrickRow& row, std::size_t i, const std::byte* ranges) {
    row.load(ranges);
    row.mark(visibility, longest_leap, marks + i * strides[1]);
  };
  visit_rows(block, known_ranges, every, mark);
  space.none_empty = std::memchr(marks, longest_leap, count) == nullptr;
  if (!space.none_empty && every > 1) visit_rows(block, known_ranges, 1, mark);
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

// Threads that need it while it is being found help to find it.
struct KnownSpace {
  std::string key;
  bool is_first = false;  // a block that is shown in only one way need not keep its ranges
  tbb::collaborative_once_flag found;
  EmptySpace space;
};

class BrickIndex {
 public:
  std::shared_ptr<KnownSpace> entry(const std::string& key) {
    const std::lock_guard lock(mutex_);
    const auto known = std::find_if(latest_.begin(), latest_.end(),
                                    [&](const auto& entry) { return entry->key == key; });
    if (known != latest_.end()) {
      std::rotate(known, known + 1, latest_.end());
      return latest_.back();
    }
    auto added = std::make_shared<KnownSpace>();
    added->key = key;
    added->is_first = latest_.empty();
    constexpr std::size_t most_kept = 2;  // one for the volume and one for its surfaces
    if (latest_.size() == most_kept) latest_.erase(latest_.begin());
    latest_.push_back(added);
    return added;
  }

  Buffer<std::byte> ranges(const Block& block) {
    tbb::collaborative_call_once(measured_, [&] { ranges_ = measure_bricks(block); });
    return ranges_;
  }

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<KnownSpace>> latest_;  // the newest last
  tbb::collaborative_once_flag measured_;
  Buffer<std::byte> ranges_;
};

}  // namespace

std::shared_ptr<const EmptySpace> empty_space_of(const Block& block, const Visibility& visibility) {
  ByteWriter out(1);
  out.put(visibility.rescaling);
  for (const Visibility::Span& span : visibility.spans) out.put(span);

  const auto index = std::const_pointer_cast<BrickIndex>(std::static_pointer_cast<const BrickIndex>(
      block.derived("bricks", [] { return std::make_shared<BrickIndex>(); })));
  const std::shared_ptr<KnownSpace> known = index->entry(out.finish());
  tbb::collaborative_call_once(known->found, [&] {
    const Buffer<std::byte> ranges = known->is_first ? Buffer<std::byte>() : index->ranges(block);
    known->space = find_empty_space(block, ranges, visibility);
  });
  return {known, &known->space};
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
          row.load(row.measure(i % bricks[1], i / bricks[1]));
          for (std::size_t x = 0; x < bricks[0]; ++x) range = join(range, {row.min[x], row.max[x]});
        }
        return range;
      },
      join);
  if (whole.min > whole.max) return std::nullopt;
  return whole;
}

}  // namespace codims
