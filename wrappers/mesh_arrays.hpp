#pragma once

#include <array>
#include <codims/dataset.hpp>

namespace codims {

// All arrays of a mesh, which may be const. Their order is part of the exNode format.
template <class AnyMesh>
auto mesh_arrays(AnyMesh& mesh) {
  return std::array{&mesh.points,           &mesh.cell_types,
                    &mesh.cell_points.ends, &mesh.cell_points.items,
                    &mesh.cell_faces.ends,  &mesh.cell_faces.items,
                    &mesh.face_points.ends, &mesh.face_points.items};
}

}  // namespace codims
