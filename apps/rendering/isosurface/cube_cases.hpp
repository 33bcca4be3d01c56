#pragma once

#include <array>
#include <cstdint>

namespace codims {

// How a surface crosses a cell. Corner (x, y, z) has the number x + 2y + 4z. An edge along axis a
// has the number 4a + i + 2j, where i and j are its places along the other two axes, in order.
struct CubeCase {
  std::array<std::uint8_t, 12> crosses;  // 1 for each edge whose ends lie on different sides
  std::uint8_t triangle_count;
  std::array<std::array<std::uint8_t, 3>, 5> triangles;  // edges, anticlockwise from outside
};

// By the set of corners that are inside.
const std::array<CubeCase, 256>& cube_cases();

}  // namespace codims
