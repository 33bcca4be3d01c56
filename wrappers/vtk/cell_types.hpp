#pragma once

#include <string>

#include "wrappers/cell_kinds.hpp"

// VTK's cell types beyond those of the common format.
namespace codims::vtk {

// The greatest among the types, or -1 without any. A type that is unknown counts as solid.
int dimension_of(const std::bitset<256>& types);

bool has_higher_order(const std::bitset<256>& types);

// Leaves cells of a higher order their corners, and gives pixels, polygons and polylines a type of
// the common format wherever one fits. The mesh must have been checked.
void simplify_cells(const std::string& path, Mesh& mesh);

}  // namespace codims::vtk
