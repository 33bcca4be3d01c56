#pragma once

#include <codims/dataset.hpp>
#include <string>

namespace codims {

// Throws unless every coordinate is finite, every index is in range, and each cell has the corners
// or faces that its type needs. Kernels rely on this and check nothing themselves.
void check_mesh(const std::string& path, const Mesh& mesh);

}  // namespace codims
