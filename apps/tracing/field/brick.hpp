#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "apps/tracing/field/sides.hpp"

namespace codims::tracing {

// A cell of any standard shape, as the image of coordinates r, s and t from 0 to 1 under a
// polynomial in 1, r, s, rs, t, rt, st and rst. That is VTK's interpolation for all of them.
// Corner i is where r, s and t are the bits of i. Sides 0 to 2 are where r, s or t is 0, and sides
// 3 to 5 where it is 1.
struct alignas(64) Brick {
  enum Form : std::uint8_t {
    cube,     // a hexahedron
    pyramid,  // a cube with its apex in all of corners 4 to 7
    prism,    // a wedge: side 3 is r + s = 1, and there are no terms in rs
    simplex,  // a tetrahedron: side 3 is r + s + t = 1, and all terms are linear
    square,   // the last two are flat: t is the depth, which has no bounds
    triangle,
  };
  static constexpr std::size_t form_count = triangle + 1;

  std::array<std::uint32_t, 8> corners;     // those that the form lacks repeat others
  std::array<std::uint32_t, 6> neighbours;  // sides 4 and 5, if the form lacks them, repeat side 3
  std::uint32_t id_in_file;
  Form form;

  // A bit for each corner on the side; none if the form lacks it.
  unsigned corners_on(std::size_t side) const {
    static constexpr std::array<std::array<std::uint8_t, 6>, form_count> masks{{
        {0x55, 0x33, 0x0f, 0xaa, 0xcc, 0xf0},
        {0x55, 0x33, 0x0f, 0xaa, 0xcc, 0xf0},
        {0x55, 0x33, 0x07, 0x66, 0, 0x70},
        {0x15, 0x13, 0x07, 0x16, 0, 0},
        {0x05, 0x03, 0, 0x0a, 0x0c, 0},
        {0x05, 0x03, 0, 0x06, 0, 0},
    }};
    return masks[form][side];
  }

  // As join_faces takes them: 0 for a side that the form lacks, or that has collapsed.
  std::array<std::uint64_t, 6> face_marks() const;

  static Vec3 place_of(std::size_t corner) {
    const auto bit = [&](int k) { return static_cast<double>(corner >> k & 1); };
    return {bit(0), bit(1), bit(2)};
  }

  bool flat() const { return form >= square; }
};

// Side 3 is where the dot product of this and the coordinates is 1.
constexpr Vec3 slant_of(Brick::Form form) {
  const bool three_sided =
      form == Brick::prism || form == Brick::simplex || form == Brick::triangle;
  return {1, three_sided ? 1.0 : 0.0, form == Brick::simplex ? 1.0 : 0.0};
}

// Sets the neighbours of all bricks.
void join_bricks(std::span<Brick> bricks);

// Between a brick's coordinates and space, in float64.
class BrickMap {
 public:
  // `depth_axis` is the direction of t in a flat brick, and zero otherwise.
  BrickMap(const Brick& brick, const std::array<Vec3, 8>& corners, Vec3 depth_axis);

  // The planes that touch the surfaces of constant coordinates there.
  Sides<6> sides_at(Vec3 coordinates) const;

  // Those at the point, or for one outside, near the closest place in the brick.
  Sides<6> sides_near(Vec3 point) const;

  // By these planes, and moved into the brick.
  Vec3 coordinates(const Sides<6>& sides, Vec3 point) const;

  std::array<double, 8> weights(Vec3 coordinates) const;

 private:
  struct Search {
    Sides<6> sides;
    bool found;
  };

  // By Newton's method, kept within the brick.
  Search search(Vec3 point, Vec3 guess) const;

  // Whether a part is inside out, so that a search from the centre may miss a point.
  bool is_folded() const;

  // Whether one of these planes parts the point from all corners. Then no fold can reach it.
  bool is_beyond_corners(const Sides<6>& sides, Vec3 point) const;

  Vec3 centre() const;
  Vec3 toward_corner(std::size_t corner, double share) const;
  std::array<Vec3, 3> tangents(Vec3 coordinates) const;

  const Brick& brick_;
  Vec3 slant_;
  std::array<Vec3, 8> corners_;
  std::array<Vec3, 8> terms_;
};

}  // namespace codims::tracing
