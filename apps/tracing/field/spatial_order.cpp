#include "apps/tracing/field/spatial_order.hpp"

#include <bit>

#include "apps/tracing/field/groups.hpp"
#include "apps/tracing/field/parallel.hpp"

namespace codims::tracing {
namespace {

constexpr double last_tick = (1 << SpaceCurve::key_bits / 3) - 1;

// Each number of seven bits, with two zeros before each bit.
constexpr std::array<std::uint32_t, 128> spread_bits = [] {
  std::array<std::uint32_t, 128> table{};
  for (std::uint32_t i = 1; i < table.size(); ++i) table[i] = table[i / 2] << 3 | i % 2;
  return table;
}();

inline std::uint64_t spread(double tick) {
  const auto bits = static_cast<std::uint32_t>(std::min(std::max(0.0, tick), last_tick));
  return spread_bits[bits & 127] | std::uint64_t{spread_bits[bits >> 7 & 127]} << 21 |
         std::uint64_t{spread_bits[bits >> 14]} << 42;
}

}  // namespace

SpaceCurve::SpaceCurve(const Box& box)
    : low_(box.low), scale_(last_tick / largest_component(box.high - box.low)) {}

std::uint64_t SpaceCurve::key(Vec3 point) const {
  const Vec3 ticks = scale_ * (point - low_);
  return spread(ticks.x) | spread(ticks.y) << 1 | spread(ticks.z) << 2;
}

// A counting sort on the leading bits leaves only a few keys to compare in each group.
Buffer<std::uint32_t> order_of_keys(std::span<const std::uint64_t> keys) {
  const int bits = std::min(static_cast<int>(std::bit_width(keys.size())), 18);
  const std::size_t group_count = std::size_t{1} << bits;
  const Groups groups(keys.size(), group_count,
                      [&](std::size_t i) { return keys[i] >> (SpaceCurve::key_bits - bits); });
  for_each_index(group_count, 4096, [&](std::size_t group) {
    const std::span<std::uint32_t> members = groups[group];
    if (members.size() < 2) return;
    std::sort(members.begin(), members.end(), [&](std::uint32_t a, std::uint32_t b) {
      return keys[a] != keys[b] ? keys[a] < keys[b] : a < b;
    });
  });
  return groups.members;
}

Buffer<std::uint32_t> spatial_order(std::span<const Vec3> points) {
  const SpaceCurve curve(box_around(points.size(), [&](std::size_t i) { return points[i]; }));
  const Buffer<std::uint64_t> keys(points.size());
  for_each_index(points.size(), 8192, [&](std::size_t i) { keys[i] = curve.key(points[i]); });
  return order_of_keys(keys.span());
}

}  // namespace codims::tracing
