#include "apps/rendering/brick_kernels.hpp"

#include <algorithm>
#include <limits>

#include "apps/rendering/bricks.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "apps/rendering/brick_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace codims::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Whole vectors may run past the end of an array, but not past its slack.
template <class T>
using Tag = hn::CappedTag<T, buffer_slack / sizeof(T)>;

// Min and Max treat NaN differently on each CPU, and these ignore it in `value`.
template <class V>
HWY_INLINE V lower(V value, V bound) {
  if constexpr (hwy::IsFloat<hn::TFromV<V>>()) {
    return hn::IfThenElse(hn::Lt(value, bound), value, bound);
  } else {
    return hn::Min(value, bound);
  }
}

template <class V>
HWY_INLINE V higher(V value, V bound) {
  if constexpr (hwy::IsFloat<hn::TFromV<V>>()) {
    return hn::IfThenElse(hn::Gt(value, bound), value, bound);
  } else {
    return hn::Max(value, bound);
  }
}

template <class T>
void measure_as(BrickRow& row, std::size_t brick_y, std::size_t brick_z) {
  using Numbers = std::numeric_limits<T>;
  constexpr T top = Numbers::has_infinity ? Numbers::infinity() : Numbers::max();
  constexpr T bottom = Numbers::has_infinity ? -Numbers::infinity() : Numbers::lowest();
  const Tag<T> d;
  const Extent& extent = row.block.extent();
  const Voxels& voxels = row.block.voxels();
  const T* const values = reinterpret_cast<const T*>(voxels.array.data.get());
  const std::size_t points = extent.points(0);
  T* const low = reinterpret_cast<T*>(row.scratch.data());
  T* const high = reinterpret_cast<T*>(row.scratch.data() + row.scratch.size() / 2);

  // Across y and z first, which needs no shuffles. A brick at the edge repeats its last points.
  for (std::size_t j = 0; j <= brick_cells; ++j) {
    const std::size_t y = std::min(brick_y * brick_cells + j, extent.points(1) - 1);
    std::array<const T*, brick_cells + 1> lines;
    for (std::size_t k = 0; k <= brick_cells; ++k) {
      const std::size_t z = std::min(brick_z * brick_cells + k, extent.points(2) - 1);
      lines[k] = values + voxels.index({0, y, z});
    }
    for (std::size_t x = 0; x < points; x += hn::Lanes(d)) {
      auto least = j == 0 ? hn::Set(d, top) : hn::LoadU(d, low + x);
      auto most = j == 0 ? hn::Set(d, bottom) : hn::LoadU(d, high + x);
      HWY_UNROLL(5)
      for (const T* line : lines) {
        const auto value = hn::LoadU(d, line + x);
        least = lower(value, least);
        most = higher(value, most);
      }
      hn::StoreU(least, d, low + x);
      hn::StoreU(most, d, high + x);
    }
  }

  std::fill_n(low + points, brick_cells, top);
  std::fill_n(high + points, brick_cells, bottom);
  for (std::size_t x = 0; x < points; x += hn::Lanes(d)) {
    auto least = hn::LoadU(d, low + x);
    auto most = hn::LoadU(d, high + x);
    HWY_UNROLL(4)
    for (std::size_t i = 1; i <= brick_cells; ++i) {
      least = hn::Min(least, hn::LoadU(d, low + x + i));
      most = hn::Max(most, hn::LoadU(d, high + x + i));
    }
    hn::StoreU(least, d, low + x);
    hn::StoreU(most, d, high + x);
  }
  T* const ranges = reinterpret_cast<T*>(row.measured.data());
  const std::size_t count = row.min.size();
  for (std::size_t brick = 0; brick < count; ++brick) {
    ranges[brick] = low[brick * brick_cells];
    ranges[count + brick] = high[brick * brick_cells];
  }
}

void measure_row(BrickRow& row, std::size_t brick_y, std::size_t brick_z) {
  visit_scalar(row.block.voxels().array.type, []<class T>(std::type_identity<T>) {
    return &measure_as<T>;
  })(row, brick_y, brick_z);
}

void mark_row(const BrickRow& row, const Visibility& visibility, std::uint8_t empty,
              std::uint8_t* marks) {
  const Tag<double> d;
  const hn::Rebind<float, Tag<double>> narrow;
  const auto offset = hn::Set(d, visibility.rescaling.offset);
  const auto factor = hn::Set(d, visibility.rescaling.factor);
  const std::size_t count = row.min.size();
  for (std::size_t x = 0; x < count; x += hn::Lanes(d)) {
    const auto min = hn::DemoteTo(narrow, (hn::LoadU(d, &row.min[x]) - offset) * factor);
    const auto max = hn::DemoteTo(narrow, (hn::LoadU(d, &row.max[x]) - offset) * factor);
    auto visible = hn::FirstN(narrow, 0);
    for (const Visibility::Span& span : visibility.spans) {
      visible = hn::Or(visible, hn::And(hn::Ge(max, hn::Set(narrow, span.min)),
                                        hn::Le(min, hn::Set(narrow, span.max))));
    }
    std::array<std::uint8_t, 8> bits;
    hn::StoreMaskBits(narrow, visible, bits.data());
    for (std::size_t lane = 0; lane < std::min(hn::Lanes(d), count - x); ++lane) {
      marks[x + lane] = (~bits[0] >> lane & 1) * empty;
    }
  }
}

void spread_along(const std::uint8_t* in, std::size_t stride, std::size_t reach,
                  std::span<std::uint8_t> out) {
  const Tag<std::uint8_t> d;
  for (std::size_t i = 0; i < out.size(); i += hn::Lanes(d)) {
    auto nearest = hn::LoadU(d, in + i);
    auto away = hn::Zero(d);
    for (std::size_t k = 1; k < reach; ++k) {
      away = away + hn::Set(d, 1);
      const auto there =
          hn::Min(hn::LoadU(d, in + i - k * stride), hn::LoadU(d, in + i + k * stride));
      nearest = hn::Min(nearest, hn::Max(there, away));
    }
    HWY_ALIGN std::array<std::uint8_t, buffer_slack> lanes;
    hn::Store(nearest, d, lanes.data());
    std::copy_n(lanes.data(), std::min(hn::Lanes(d), out.size() - i), &out[i]);
  }
}

}  // namespace codims::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace codims {

HWY_EXPORT(measure_row);
HWY_EXPORT(mark_row);
HWY_EXPORT(spread_along);

// The scratch holds two lines of values, each with room for a brick and a vector more.
BrickRow::BrickRow(const Block& block, std::size_t bricks)
    : block(block),
      min(bricks),
      max(bricks),
      scratch(2 * ((bricks + 2) * brick_cells * sizeof(double) + buffer_slack)),
      measured(range_bytes()) {}

const std::byte* BrickRow::measure(std::size_t brick_y, std::size_t brick_z) {
  HWY_DYNAMIC_DISPATCH(measure_row)(*this, brick_y, brick_z);
  return measured.data();
}

void BrickRow::load(const std::byte* ranges) {
  visit_scalar(block.scalar_type(), [&]<class T>(std::type_identity<T>) {
    const T* const values = reinterpret_cast<const T*>(ranges);
    std::copy_n(values, min.size(), min.data());
    std::copy_n(values + min.size(), max.size(), max.data());
  });
}

void BrickRow::mark(const Visibility& visibility, std::uint8_t empty, std::uint8_t* marks) const {
  HWY_DYNAMIC_DISPATCH(mark_row)(*this, visibility, empty, marks);
}

void spread_distances(const std::uint8_t* in, std::size_t stride, std::size_t reach,
                      std::span<std::uint8_t> out) {
  HWY_DYNAMIC_DISPATCH(spread_along)(in, stride, reach, out);
}

}  // namespace codims
#endif
