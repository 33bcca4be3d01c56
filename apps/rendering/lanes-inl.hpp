// Part of ray_kernel.cpp, which includes it once for each Highway target.
#if defined(CODIMS_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CODIMS_LANES_INL
#undef CODIMS_LANES_INL
#else
#define CODIMS_LANES_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace codims::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, 16> df;
constexpr hn::RebindToSigned<decltype(df)> di;
constexpr std::size_t lanes = hn::MaxLanes(df);
using Floats = hn::Vec<decltype(df)>;
using Ints = hn::Vec<decltype(di)>;
using Mask = hn::Mask<decltype(df)>;
using Triple = std::array<Floats, 3>;

template <class T>
HWY_INLINE Floats splat(T value) {
  return hn::Set(df, static_cast<float>(value));
}

HWY_INLINE Ints splat_int(std::size_t value) {
  return hn::Set(di, static_cast<std::int32_t>(value));
}

HWY_INLINE void store(Ints values, std::uint32_t* to) {
  hn::Store(values, di, reinterpret_cast<std::int32_t*>(to));
}

// The difference of two whole numbers, which must be from 0 up to 2^23. Adding 2^23 leaves it in
// the low bits, which is cheaper than a conversion that guards against overflow.
HWY_INLINE Ints count_from(Floats first, Floats whole) {
  const Floats shift = splat(1 << 23);
  return hn::BitCast(di, whole + (shift - first)) - hn::BitCast(di, shift);
}

#if HWY_TARGET != HWY_SCALAR
// Four words from each of the addresses of lanes `first`, `first` + 4 and so on.
template <class D, class Address>
HWY_INLINE hn::Vec<D> load_every_fourth(D d, Address address, std::size_t first) {
  if constexpr (hn::MaxLanes(D()) <= 4) {
    return hn::LoadU(d, reinterpret_cast<const float*>(address(first)));
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_every_fourth(half, address, first + hn::Lanes(half)),
                       load_every_fourth(half, address, first));
  }
}
#endif

// Vector k holds, for each lane, word k of the 16 bytes at `address(lane)`. Plain loads and a
// transposition take less time than even one gather.
template <class Address>
HWY_INLINE std::array<Floats, 4> load_words(Address address) {
#if HWY_TARGET == HWY_SCALAR
  std::array<Floats, 4> words;
  hwy::CopyBytes<sizeof words>(address(0), &words);
  return words;
#else
  const Floats a = load_every_fourth(df, address, 0);
  const Floats b = load_every_fourth(df, address, 1);
  const Floats c = load_every_fourth(df, address, 2);
  const Floats d = load_every_fourth(df, address, 3);
  const Floats ac_low = hn::InterleaveLower(df, a, c);
  const Floats bd_low = hn::InterleaveLower(df, b, d);
  const Floats ac_high = hn::InterleaveUpper(df, a, c);
  const Floats bd_high = hn::InterleaveUpper(df, b, d);
  return {hn::InterleaveLower(df, ac_low, bd_low), hn::InterleaveUpper(df, ac_low, bd_low),
          hn::InterleaveLower(df, ac_high, bd_high), hn::InterleaveUpper(df, ac_high, bd_high)};
#endif
}

// Two words that are neighbours in memory, for each lane.
struct Pair {
  Floats low;
  Floats high;
};

#if HWY_TARGET != HWY_SCALAR
// Vector k holds the 8 bytes at `address(lane, k)` for as many lanes from `first` as fit. Each
// lane's four loads stand together, so that its address need not stay in a register.
template <class D, class Address>
HWY_INLINE std::array<hn::Vec<D>, 4> load_side_by_side(D d, Address address, std::size_t first) {
  std::array<hn::Vec<D>, 4> loaded;
  if constexpr (hn::MaxLanes(D()) == 1) {
    HWY_UNROLL(4)
    for (std::size_t k = 0; k < 4; ++k) {
      double words = 0;
      hwy::CopyBytes<sizeof words>(address(first, k), &words);
      loaded[k] = hn::Set(d, words);
    }
  } else {
    const hn::Half<D> half;
    const auto lower = load_side_by_side(half, address, first);
    const auto upper = load_side_by_side(half, address, first + hn::Lanes(half));
    HWY_UNROLL(4)
    for (std::size_t k = 0; k < 4; ++k) loaded[k] = hn::Combine(d, upper[k], lower[k]);
  }
  return loaded;
}
#endif

// Pair k holds, for each lane, the two words at `address(lane, k)`.
template <class Address>
HWY_INLINE std::array<Pair, 4> load_pairs(Address address) {
  std::array<Pair, 4> pairs;
#if HWY_TARGET == HWY_SCALAR
  for (std::size_t k = 0; k < 4; ++k) hwy::CopyBytes<sizeof(Pair)>(address(0, k), &pairs[k]);
#else
  const hn::Repartition<double, decltype(df)> d;
  const auto lower = load_side_by_side(d, address, 0);
  const auto upper = load_side_by_side(d, address, lanes / 2);
  HWY_UNROLL(4)
  for (std::size_t k = 0; k < 4; ++k) {
    pairs[k] = {hn::ConcatEven(df, hn::BitCast(df, upper[k]), hn::BitCast(df, lower[k])),
                hn::ConcatOdd(df, hn::BitCast(df, upper[k]), hn::BitCast(df, lower[k]))};
  }
#endif
  return pairs;
}

}  // namespace codims::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
