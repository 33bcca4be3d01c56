#pragma once

#include <codims/dataset.hpp>
#include <optional>

namespace codims {

// A named part of a mesh's boundary, such as an inlet or a wall.
struct Patch {
  std::string name;

  // Each face is a side of one cell, as indices of the mesh's points in order around the face, in
  // either direction. On a 2-D mesh a face is an edge of two points.
  IndexLists faces;
};

// A Dataset whose files can name parts of the boundary implements this too. Safe to use from
// several threads.
class Boundary {
 public:
  virtual ~Boundary() = default;

  // Those of that snapshot's geometry, and possibly none. They need not cover the boundary.
  virtual std::vector<Patch> patches(std::size_t snapshot) const = 0;

  // For each patch, one tuple of the field's type for each face, or nothing where the file states
  // no values, as on the front and back of a 2-D OpenFOAM case. `field` is on cells.
  virtual std::vector<std::optional<Array>> read_on_patches(const FieldInfo& field,
                                                            std::size_t snapshot) const = 0;
};

}  // namespace codims
