#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>

#include "wrappers/parallel.hpp"
#include "wrappers/tables/info.hpp"

namespace codims {
namespace {

// The extremes are kept in independent lanes, which lets the compiler vectorize reals too.
template <class T>
Range extremes(std::span<const T> values) {
  using Limits = std::numeric_limits<T>;
  constexpr std::size_t lanes = 128;
  std::array<T, lanes> low{};
  std::array<T, lanes> high{};
  low.fill(Limits::has_infinity ? Limits::infinity() : Limits::max());
  high.fill(Limits::has_infinity ? static_cast<T>(-Limits::infinity()) : Limits::lowest());
  Range range;
  for (std::size_t begin = 0; begin < values.size(); begin += lanes) {
    const std::size_t count = std::min(lanes, values.size() - begin);
    unsigned nans = 0;
    for (std::size_t lane = 0; lane < count; ++lane) {
      const T value = values[begin + lane];
      low[lane] = value < low[lane] ? value : low[lane];
      high[lane] = value > high[lane] ? value : high[lane];
      if constexpr (Limits::has_quiet_NaN) nans += std::isnan(value) ? 1 : 0;
    }
    range.nans += nans;
  }
  range.low = static_cast<double>(*std::min_element(low.begin(), low.end()));
  range.high = static_cast<double>(*std::max_element(high.begin(), high.end()));
  return range;
}

template <class T>
Range magnitudes(std::span<const T> values, std::size_t components) {
  std::vector<double> lengths(values.size() / components);
  for (std::size_t tuple = 0; tuple < lengths.size(); ++tuple) {
    double sum = 0;
    for (const T value : values.subspan(tuple * components, components)) {
      sum += static_cast<double>(value) * static_cast<double>(value);
    }
    lengths[tuple] = std::sqrt(sum);
  }
  return extremes<double>(lengths);
}

}  // namespace

void Range::add(const Range& other) {
  low = std::min(low, other.low);
  high = std::max(high, other.high);
  nans += other.nans;
}

std::string Range::describe(bool integers) const {
  const std::string numbers = low > high ? "no values"
                              : integers ? fmt::format("{:.0f} to {:.0f}", low, high)
                                         : fmt::format("{:.7g} to {:.7g}", low + 0, high + 0);
  return nans == 0 ? numbers : fmt::format("{}, {} NaN", numbers, nans);
}

Range range_of(const Array& values) {
  const std::size_t components = values.components;
  Range whole;
  std::mutex mutex;
  for_blocks(values.tuples, components == 1 ? 1 << 19 : 1 << 13,
             [&](std::size_t begin, std::size_t end) {
               const Range part = visit_scalar(values.type, [&]<class T>(std::type_identity<T>) {
                 const auto block =
                     values.values<T>().subspan(begin * components, (end - begin) * components);
                 return components == 1 ? extremes(block) : magnitudes(block, components);
               });
               const std::lock_guard lock(mutex);
               whole.add(part);
             });
  return whole;
}

}  // namespace codims
