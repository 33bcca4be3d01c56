#include "apps/rendering/isosurface/sides.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "apps/rendering/isosurface/sides.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace codims::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// The least T that is not below the value, which must be at most the largest T.
template <class T>
T rounded_up(double value) {
  using Numbers = std::numeric_limits<T>;
  if (value <= static_cast<double>(Numbers::lowest())) return Numbers::lowest();
  if (value >= static_cast<double>(Numbers::max())) return Numbers::max();
  if constexpr (Numbers::is_integer) {
    return static_cast<T>(std::ceil(value));
  } else {
    const auto nearest = static_cast<T>(value);
    return nearest < value ? std::nextafter(nearest, Numbers::max()) : nearest;
  }
}

// Rows are compared in whole vectors, which may run past the end of an array but not its slack.
template <class T>
std::uint8_t compare_as(const std::byte* row, std::size_t points, double value,
                        std::uint64_t* words) {
  const hn::CappedTag<T, buffer_slack / sizeof(T)> d;
  const T* const values = reinterpret_cast<const T*>(row);
  const auto bound = hn::Set(d, rounded_up<T>(value));
  const bool reachable = value <= static_cast<double>(std::numeric_limits<T>::max());
  std::uint64_t inside = 0;
  std::uint64_t outside = 0;
  for (std::size_t start = 0; start < points; start += 64) {
    const std::size_t count = std::min<std::size_t>(64, points - start);
    std::uint64_t word = 0;
    for (std::size_t x = 0; reachable && x < count; x += hn::Lanes(d)) {
      const auto loaded = hn::LoadU(d, values + start + x);
      std::uint64_t bits = 0;
      hn::StoreMaskBits(d, hn::Or(hn::Gt(loaded, bound), hn::Eq(loaded, bound)),
                        reinterpret_cast<std::uint8_t*>(&bits));
      word |= bits << x;
    }
    const std::uint64_t real = ~std::uint64_t{0} >> (64 - count);
    words[start / 64] = word & real;
    inside |= word & real;
    outside |= ~word & real;
  }
  const std::uint64_t last = words[(points - 1) / 64] >> (points - 1) % 64;
  words[points / 64] = points % 64 == 0 ? last : words[points / 64] | last << points % 64;
  return (inside != 0 ? Sides::inside : 0) | (outside != 0 ? Sides::outside : 0);
}

std::uint8_t compare_row(ScalarType type, const std::byte* row, std::size_t points, double value,
                         std::uint64_t* words) {
  return visit_scalar(type, []<class T>(std::type_identity<T>) { return &compare_as<T>; })(
      row, points, value, words);
}

}  // namespace codims::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace codims {

HWY_EXPORT(compare_row);

Sides::Sides(const Block& block, double value) : words_per_row_(block.extent().points(0) / 64 + 1) {
  const Index3 size = subgrid(block.grid(), block.extent()).size;
  const Voxels& voxels = block.voxels();
  found_ = Buffer<std::uint8_t>(size[1] * size[2]);
  words_ = Buffer<std::uint64_t>(found_.size() * words_per_row_);
  const tbb::blocked_range<std::size_t> all(0, found_.size(), 1 + 4096 / words_per_row_);
  tbb::parallel_for(all, [&](const auto& rows) {
    for (std::size_t row = rows.begin(); row < rows.end(); ++row) {
      found_[row] = HWY_DYNAMIC_DISPATCH(compare_row)(
          voxels.array.type, voxels.address({0, row % size[1], row / size[1]}), size[0], value,
          &words_[row * words_per_row_]);
    }
  });
}

}  // namespace codims
#endif
