#pragma once

#include "apps/tracing/field/brick.hpp"
#include "apps/tracing/field/cell_parts.hpp"
#include "apps/tracing/field/plane.hpp"

namespace codims::tracing {

// A mesh's cells as bricks. They are numbered as the cells, and then as the parts of those that had
// to be cut. `ranks` gives each point its number in the bricks.
class BrickSource {
 public:
  // Throws if a 2-D mesh is not flat.
  BrickSource(const Geometry& geometry, const std::string& path);

  const Mesh& mesh() const { return mesh_; }
  const Centres& centres() const { return cut_.centres; }
  const Plane& plane() const { return plane_; }

  // For each number, or UINT32_MAX if it has no brick.
  Buffer<std::uint32_t> lowest_corners(std::span<const std::uint32_t> ranks) const;

  // All but the neighbours, of as many bricks as stay in the cache.
  static constexpr std::size_t most_at_once = 256;
  void make(std::span<const std::uint32_t> numbers, std::span<const std::uint32_t> ranks,
            Brick* bricks) const;

 private:
  struct Piece {
    CellType type;
    const std::uint32_t* ids;
    std::uint32_t cell;
  };

  Piece piece(std::size_t number) const;

  const Mesh& mesh_;
  std::span<const std::uint8_t> types_;
  int dimension_;
  Plane plane_;
  CellParts cut_;
  std::array<CellType, 256> traced_as_{};  // for each type in the file
};

}  // namespace codims::tracing
