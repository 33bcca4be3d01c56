#include "apps/tracing/field/spatial_order.hpp"

#include <bit>

#include "apps/tracing/field/groups.hpp"
#include "apps/tracing/field/parallel.hpp"

namespace codims::tracing {
namespace {

constexpr double last_tick = (1 << SpaceCurve::key_bits / 3) - 1;

// Puts two zeros before each bit.
std::uint64_t spread(double tick) {
  std::uint64_t bits = tick > 0 ? static_cast<std::uint32_t>(std::min(tick, last_tick)) : 0;
  bits = (bits | bits << 32) & 0x1f00000000ffff;
  bits = (bits | bits << 16) & 0x1f0000ff0000ff;
  bits = (bits | bits << 8) & 0x100f00f00f00f00f;
  bits = (bits | bits << 4) & 0x10c30c30c30c30c3;
  return (bits | bits << 2) & 0x1249249249249249;
}

}  // namespace

SpaceCurve::SpaceCurve(const Box& box)
    : low_(box.low), scale_(last_tick / largest_component(box.high - box.low)) {}

std::uint64_t SpaceCurve::key(Vec3 point) const {
  const Vec3 ticks = scale_ * (point - low_);
  return spread(ticks.x) | spread(ticks.y) << 1 | spread(ticks.z) << 2;
}

Buffer<std::uint32_t> spatial_order(std::span<const Vec3> points) {
  Box box;
  for (const Vec3 point : points) box.include(point);
  const SpaceCurve curve(box);
  const Buffer<std::uint64_t> keys(points.size());
  for_each_index(points.size(), 8192, [&](std::size_t i) { keys[i] = curve.key(points[i]); });

  // A counting sort on the leading bits leaves only a few points to compare in each group.
  const int bits = std::min(static_cast<int>(std::bit_width(points.size())), 18);
  const std::size_t group_count = std::size_t{1} << bits;
  const Groups groups(points.size(), group_count,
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

}  // namespace codims::tracing
