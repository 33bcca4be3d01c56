#pragma once

#include <codims/dataset.hpp>

namespace codims::tracing {

inline std::span<const std::uint32_t> indices_at(const IndexLists& lists, std::size_t index) {
  const std::span<const std::uint32_t> ends = lists.ends.values<std::uint32_t>();
  const std::size_t begin = index == 0 ? 0 : ends[index - 1];
  return lists.items.values<std::uint32_t>().subspan(begin, ends[index] - begin);
}

inline Vec3 mean_point(const Geometry& geometry, std::span<const std::uint32_t> points) {
  Vec3 sum{};
  for (const std::uint32_t point : points) sum = sum + geometry.point(point);
  return 1 / static_cast<double>(points.size()) * sum;
}

}  // namespace codims::tracing
