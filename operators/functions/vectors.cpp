#include "operators/functions/families.hpp"
#include "operators/functions/rowwise.hpp"

namespace codims::functions {
namespace {

double dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
double norm(Vec3 v) { return std::sqrt(dot(v, v)); }

// The root of the largest eigenvalue of the matrix of the columns' dot products, by the
// trigonometric solution of its cubic.
double spectral_norm(Vec3 a, Vec3 b, Vec3 c) {
  const double mean = (dot(a, a) + dot(b, b) + dot(c, c)) / 3;
  if (mean == 0) return 0;
  const Vec3 diagonal{dot(a, a) / mean - 1, dot(b, b) / mean - 1, dot(c, c) / mean - 1};
  const Vec3 off{dot(b, c) / mean, dot(a, c) / mean, dot(a, b) / mean};
  const double spread = std::sqrt((dot(diagonal, diagonal) + 2 * dot(off, off)) / 6);
  if (spread < 1e-17) return std::sqrt(mean);
  const double determinant = diagonal.x * diagonal.y * diagonal.z + 2 * off.x * off.y * off.z -
                             dot(diagonal, {off.x * off.x, off.y * off.y, off.z * off.z});
  const double cosine = std::clamp(determinant / (2 * spread * spread * spread), -1.0, 1.0);
  return std::sqrt(mean * (1 + 2 * spread * std::cos(std::acos(cosine) / 3)));
}

}  // namespace

void add_vectors(Registry& registry) {
  add_rowwise(registry, {{"vec3"}, {"x", "y", "z"}, "A vector from its components."},
              [](double x, double y, double z) {
                return Vec3{x, y, z};
              });
  add_rowwise(registry, {{"x"}, {"v"}, "The first component, also written v.x.", 0.5},
              [](Vec3 v) { return v.x; });
  add_rowwise(registry, {{"y"}, {"v"}, "The second component, also written v.y.", 0.5},
              [](Vec3 v) { return v.y; });
  add_rowwise(registry, {{"z"}, {"v"}, "The third component, also written v.z.", 0.5},
              [](Vec3 v) { return v.z; });
  add_rowwise(registry, {{"dot"}, {"a", "b"}, "The dot product."},
              [](Vec3 a, Vec3 b) noexcept { return dot(a, b); });
  add_rowwise(registry, {{"cross"}, {"a", "b"}, "The cross product.", 2}, [](Vec3 a, Vec3 b) {
    return Vec3{a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
  });
  add_rowwise(registry, {{"norm", "length", "magnitude"}, {"v"}, "The length of a vector.", 1.5},
              [](Vec3 v) noexcept { return norm(v); });
  add_rowwise(registry,
              {{"spectral_norm"},
               {"a", "b", "c"},
               "The most that the matrix with these columns stretches a vector.",
               50},
              [](Vec3 a, Vec3 b, Vec3 c) { return spectral_norm(a, b, c); });
  add_rowwise(registry, {{"distance"}, {"a", "b"}, "The distance between two points.", 2},
              [](Vec3 a, Vec3 b) noexcept { return norm(a - b); });
  add_rowwise(
      registry, {{"normalize"}, {"v"}, "The vector at length 1. NULL if it is zero.", 5},
      [](Vec3 v) {
        const double size = norm(v);
        return size == 0 ? std::nullopt : std::optional(Vec3{v.x / size, v.y / size, v.z / size});
      });
}

}  // namespace codims::functions
