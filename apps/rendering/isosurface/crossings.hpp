#pragma once

#include <array>
#include <codims/block.hpp>
#include <codims/surface.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace codims {

// Makes the vertices at which a surface crosses the edges of a block. A vertex depends only on the
// cells around its edge, so it is the same for any cut into blocks.
class Crossings {
 public:
  // What the vertices of one task leave to be settled for the whole block.
  struct Notes {
    std::vector<Surface::SeamVertex> seam;
    bool gaps = false;  // some lie on an edge without two finite values, and have NaN as offset
  };

  // Sets the surface's origin.
  Crossings(const Block& block, Surface& surface);

  // Whether the grid's axes are left-handed, which turns every triangle over.
  bool mirrored() const { return mirrored_; }

  // Fills the vertices from `first` on, for the edges along `axis` that start at (x, y, z) for
  // each of `xs`.
  void place(std::size_t axis, std::span<const std::uint32_t> xs, std::size_t y, std::size_t z,
             std::size_t first, Notes& notes) const;

 private:
  template <class T, std::size_t axis>
  void place_as(std::span<const std::uint32_t> xs, Index3 point, std::size_t vertex,
                Notes& notes) const;

  const Block& block_;
  Surface& surface_;
  std::array<Vec3, 3> downhill_;  // in the world, for a rise along each of the grid's axes
  std::array<double, 3> margin_;  // the least share of an edge that floats can resolve
  bool mirrored_;
};

}  // namespace codims
