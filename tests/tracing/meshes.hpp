#pragma once

#include "tests/tracing/flows.hpp"

// The unit cube, or the unit square at z = 0, in cells of every type.
namespace codims::testing {

// What each small cube becomes.
enum class Cut : std::uint8_t {
  hexahedra,
  voxels,
  wedges,
  collapsed,  // the same wedges, as hexahedra that repeat points
  pyramids,
  polyhedra,  // with a point in the middle of each vertical edge
  mixed,      // columns of hexahedra, wedges, pyramids, and polyhedra of six faces
  quads,
  triangles,
  polygons,
};

inline constexpr std::array solid_cuts{Cut::hexahedra, Cut::voxels,    Cut::wedges, Cut::collapsed,
                                       Cut::pyramids,  Cut::polyhedra, Cut::mixed};
inline constexpr std::array flat_cuts{Cut::quads, Cut::triangles, Cut::polygons};

struct CutMesh {
  Geometry geometry;
  std::vector<Patch> patches;  // "x0", "x1", "y0" and so on
};

// `shuffled` mirrors every other hexahedron and wedge.
CutMesh cut_mesh(Cut cut, const MeshRecipe& recipe = {});

using Lists = std::vector<std::vector<std::uint32_t>>;
IndexLists lists_of(const Lists& lists);

}  // namespace codims::testing
