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

}  // namespace codims::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
