#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace codims::tracing {

inline constexpr std::uint32_t no_neighbour = UINT32_MAX;

struct Tet {
  std::array<std::uint32_t, 4> corners;     // ascending, so a face reads the same from both sides
  std::array<std::uint32_t, 4> neighbours;  // each across the face opposite that corner
};

// Without a branch, since any order is as likely.
inline std::array<std::uint32_t, 4> ascending(std::array<std::uint32_t, 4> v) {
  const auto order = [](std::uint32_t& a, std::uint32_t& b) {
    const std::uint32_t swap = (a ^ b) & -static_cast<std::uint32_t>(b < a);
    a ^= swap;
    b ^= swap;
  };
  order(v[0], v[1]);
  order(v[2], v[3]);
  order(v[0], v[2]);
  order(v[1], v[3]);
  order(v[1], v[2]);
  return v;
}

// Sets the neighbours of cells that share a face; the others must be no_neighbour already. The
// cells are sorted by their first corner, and those of point p begin at first_cells[p].
void join_faces(std::span<Tet> cells, std::span<const std::uint32_t> first_cells);

}  // namespace codims::tracing
