#pragma once

#include <deque>

#include "apps/tracing/field/traced_cells.hpp"
#include "apps/tracing/field/vectors.hpp"

// Cuts cells of no standard shape into standard ones. A polyhedron becomes a pyramid or a
// tetrahedron from its centre to each face, so it meets a standard cell without a gap. A polygon of
// more than four corners, as a face or as a cell, is first cut up: into a fan of quads if it is
// convex, which gives a third as many parts, and else into triangles around its centre.
namespace codims::tracing {

// Points that are added after a mesh's own, each the mean of some of those. Its value is the mean
// of their values too, so a linear field stays exact.
class Centres {
 public:
  explicit Centres(std::size_t own_points) : own_points_(own_points) {}

  std::uint32_t add(std::span<const std::uint32_t> sources);

  // Empty for one of the mesh's own points.
  std::span<const std::uint32_t> sources(std::uint32_t point) const;

  // Vectors at the mesh's own points, and then at the centres.
  Array extend(const Array& vectors) const;

 private:
  std::size_t own_points_;
  std::vector<std::size_t> starts_{0};
  std::vector<std::uint32_t> sources_;
};

// The face of a cell that a part with these points, none of them a centre, was cut from.
std::vector<std::uint32_t> whole_face(const Mesh& mesh, std::size_t cell,
                                      std::vector<std::uint32_t> part);

// Less than half the size of its brick, and a polyhedron has dozens.
struct CellPart {
  std::array<std::uint32_t, 5> ids;
  std::uint32_t cell;
  CellType type;
};

struct CellParts {
  Centres centres;
  std::deque<CellPart> parts;
};

// Those of the mesh's cells that have this dimension. It stops soon after `most` parts.
CellParts cut_cells(const Geometry& geometry, int dimension, std::size_t most);

}  // namespace codims::tracing
