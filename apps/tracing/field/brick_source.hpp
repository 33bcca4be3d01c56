#pragma once

#include <deque>
#include <unordered_map>

#include "apps/tracing/field/brick.hpp"
#include "apps/tracing/field/mesh_domain.hpp"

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

// A mesh's cells as bricks. A polyhedron becomes a pyramid or a tetrahedron from its centre to
// each face, so it meets a standard cell without a gap. A polygon of more than four corners, as a
// face or as a cell, is first cut up: into a fan of quads if it is convex, which gives a third as
// many parts, and else into triangles around its centre.
class BrickSource {
 public:
  // Throws if a 2-D mesh is not flat.
  BrickSource(const Geometry& geometry, const std::string& path);

  const Mesh& mesh() const { return mesh_; }
  const Centres& centres() const { return centres_; }
  const Plane& plane() const { return plane_; }

  // Not every number below this has a brick.
  std::size_t size() const { return types_.size() + parts_.size(); }
  std::optional<Brick> brick(std::size_t number) const;

 private:
  using Ids = std::span<const std::uint32_t>;

  // Less than half the size of its brick, and a polyhedron has dozens.
  struct Part {
    std::array<std::uint32_t, 5> ids;
    std::uint32_t cell;
    CellType type;
  };

  void cut(std::uint32_t cell);
  void cut_polyhedron(std::uint32_t cell);
  void cut_prism(std::uint32_t cell, Ids corners);
  void cut_polygon(std::uint32_t cell, Ids ring, std::optional<std::uint32_t> apex);
  void cut_large_polygon(std::uint32_t cell, Ids ring, std::optional<std::uint32_t> apex);
  std::uint32_t centre_of_face(Ids ring);

  const Geometry& geometry_;
  const Mesh& mesh_;
  std::span<const std::uint8_t> types_;
  int dimension_;
  Plane plane_;
  Centres centres_;
  std::deque<Part> parts_;
  std::unordered_map<std::size_t, std::uint32_t> unpaired_faces_;  // centres, by a hash of corners
};

}  // namespace codims::tracing
