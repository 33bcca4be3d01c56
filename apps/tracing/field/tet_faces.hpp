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

// Sets the neighbours of cells that share a face; the others must be no_neighbour already. The
// cells are sorted by their first corner, and those of point p begin at first_cells[p].
void join_faces(std::span<Tet> cells, std::span<const std::uint32_t> first_cells);

}  // namespace codims::tracing
