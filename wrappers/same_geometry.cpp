#include "wrappers/same_geometry.hpp"

#include <algorithm>

#include "wrappers/mesh_arrays.hpp"
#include "wrappers/reading.hpp"

namespace codims {
namespace {

bool same_values(const Array& a, const Array& b) {
  return (a.type == b.type || a.size() == 0) && a.size() == b.size() &&
         (a.data == b.data || bytes_of_array(a) == bytes_of_array(b));
}

}  // namespace

bool is_same_geometry(const Geometry& a, const Geometry& b) {
  if (a.shape.index() != b.shape.index()) return false;
  if (const auto* grid = std::get_if<UniformGrid>(&a.shape)) {
    return *grid == std::get<UniformGrid>(b.shape);
  }
  const auto of_a = mesh_arrays(std::get<Mesh>(a.shape));
  const auto of_b = mesh_arrays(std::get<Mesh>(b.shape));
  return std::equal(of_a.begin(), of_a.end(), of_b.begin(),
                    [](const Array* x, const Array* y) { return same_values(*x, *y); });
}

}  // namespace codims
