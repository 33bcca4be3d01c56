#pragma once

#include <array>
#include <codims/block.hpp>
#include <codims/surface.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace codims {

// Makes the vertices at which a surface crosses the edges of a block. A vertex's position depends
// only on its edge, so it is the same for any cut into blocks.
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

  // A surface that crosses this cell is likely to go on to the rows that come soon.
  void prefetch(Index3 cell) const {
    const Voxels& voxels = block_.voxels();
    const std::byte* const soon =
        voxels.array.data.get() + voxels.index({cell[0], cell[1] + 3, cell[2]}) * value_size_;
    const std::size_t plane = voxels.plane_stride * value_size_;
    for (const std::byte* line : {soon - plane, soon, soon + plane, soon + 2 * plane})
      __builtin_prefetch(line);
  }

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
  std::size_t value_size_ = scalar_size(block_.voxels().array.type);
};

}  // namespace codims
