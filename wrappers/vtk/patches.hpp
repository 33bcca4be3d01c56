#pragma once

#include <codims/boundary.hpp>
#include <span>
#include <vector>

#include "wrappers/vtk/piece.hpp"

namespace codims::vtk {

// A patch for each block whose cells are all sides of the domain's cells, with faces in the order
// of the block's pieces. A block has its own points, so they are matched by their coordinates.
std::vector<Patch> find_patches(const Geometry& domain, std::span<const Piece> sides);

}  // namespace codims::vtk
