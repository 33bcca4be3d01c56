// The surface meets each face of the cube in lines that depend only on that face's corners, so
// neighbouring cells agree and no hole can open. The lines join into loops, which become fans.
#include "apps/rendering/isosurface/cube_cases.hpp"

#include <algorithm>
#include <bit>
#include <vector>

namespace codims {
namespace {

struct CubeEdge {
  std::uint8_t number;
  unsigned faces;  // bit 2a + s for the face across axis a on side s
};

CubeEdge edge_between(unsigned a, unsigned b) {
  const auto axis = static_cast<unsigned>(std::countr_zero(a ^ b));
  unsigned number = 4 * axis;
  unsigned faces = 0;
  for (unsigned other = 0, weight = 1; other < 3; ++other) {
    if (other == axis) continue;
    const unsigned side = a >> other & 1;
    number += weight * side;
    faces |= 1U << (2 * other + side);
    weight *= 2;
  }
  return {static_cast<std::uint8_t>(number), faces};
}

// Anticlockwise, seen from outside the cube.
std::array<unsigned, 4> face_corners(unsigned axis, unsigned side) {
  const unsigned first = side << axis;
  const unsigned u = 1U << (axis + 2 - side) % 3;
  const unsigned v = 1U << (axis + 1 + side) % 3;
  return {first, first + u, first + u + v, first + v};
}

// A diagonal within a face could be the neighbouring cell's too, and would have four triangles.
bool fan_keeps_off_faces(const std::vector<CubeEdge>& loop) {
  return std::none_of(loop.begin() + 2, loop.end() - 1,
                      [&](CubeEdge edge) { return (edge.faces & loop[0].faces) != 0; });
}

CubeCase cube_case(unsigned inside) {
  const auto is_inside = [&](unsigned corner) { return (inside >> corner & 1) != 0; };
  CubeCase result = {};
  // Around a face, a line cuts off each run of inside corners.
  std::array<CubeEdge, 12> next = {};
  for (unsigned face = 0; face < 6; ++face) {
    const std::array<unsigned, 4> corners = face_corners(face / 2, face % 2);
    const auto at = [&](unsigned i) { return corners[i % 4]; };
    for (unsigned i = 0; i < 4; ++i) {
      if (is_inside(at(i)) || !is_inside(at(i + 1))) continue;
      unsigned last = i + 1;
      while (is_inside(at(last + 1))) ++last;
      const std::uint8_t entry = edge_between(at(i), at(i + 1)).number;
      next[entry] = edge_between(at(last), at(last + 1));
      result.crosses[entry] = 1;
    }
  }
  std::array<std::uint8_t, 12> pending = result.crosses;
  for (const CubeEdge& start : next) {
    if (start.faces == 0 || pending[start.number] == 0) continue;
    std::vector<CubeEdge> loop;
    for (CubeEdge edge = start; pending[edge.number] != 0; edge = next[edge.number]) {
      pending[edge.number] = 0;
      loop.push_back(edge);
    }
    while (!fan_keeps_off_faces(loop)) std::rotate(loop.begin(), loop.begin() + 1, loop.end());
    for (std::size_t i = 2; i < loop.size(); ++i) {
      result.triangles.at(result.triangle_count++) = {loop[0].number, loop[i - 1].number,
                                                      loop[i].number};
    }
  }
  return result;
}

}  // namespace

const std::array<CubeCase, 256>& cube_cases() {
  static const auto cases = [] {
    std::array<CubeCase, 256> all = {};
    for (unsigned inside = 0; inside < all.size(); ++inside) all[inside] = cube_case(inside);
    return all;
  }();
  return cases;
}

}  // namespace codims
