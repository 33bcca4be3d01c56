#pragma once

#include <cmath>
#include <codims/value.hpp>
#include <string_view>

// The order of values in comparisons and aggregates. It is total, so that a condition agrees with
// sorting, grouping and joining: NaN equals itself and follows every number.
namespace codims::functions {

template <class T>
bool same(T a, T b) {
  return a == b;
}
inline bool same(double a, double b) {
  return static_cast<bool>(static_cast<int>(a == b) |
                           static_cast<int>(std::isnan(a) && std::isnan(b)));
}
inline bool same(Vec3 a, Vec3 b) { return same(a.x, b.x) && same(a.y, b.y) && same(a.z, b.z); }

template <class T>
bool before(T a, T b) {
  return a < b;
}
inline bool before(double a, double b) {
  return static_cast<bool>(static_cast<int>(!(a >= b)) & static_cast<int>(!std::isnan(a)));
}
inline bool before(Vec3 a, Vec3 b) {
  const std::size_t axis = !same(a.x, b.x) ? 0 : !same(a.y, b.y) ? 1 : 2;
  return before(a[axis], b[axis]);
}
inline bool before(Handle a, Handle b) {
  if (a.part != b.part || a.object == b.object) return a.part < b.part;
  return a.object->describe(a.part) < b.object->describe(b.part);
}

}  // namespace codims::functions
