#include "wrappers/same_geometry.hpp"

#include <algorithm>
#include <cstring>

#include "wrappers/mesh_arrays.hpp"

namespace codims {
namespace {

bool same_values(const Array& a, const Array& b) {
  return a.type == b.type && a.size() == b.size() &&
         (a.size() == 0 ||
          std::memcmp(a.data.get(), b.data.get(), a.size() * scalar_size(a.type)) == 0);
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
