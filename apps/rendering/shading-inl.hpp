// Part of ray_kernel.cpp, which includes it once for each Highway target.
#if defined(CODIMS_SHADING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CODIMS_SHADING_INL
#undef CODIMS_SHADING_INL
#else
#define CODIMS_SHADING_INL
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <array>
#include <cmath>

#include "apps/rendering/rays-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::HWY_NAMESPACE {

// Lights both sides of a surface alike, with white Blinn-Phong highlights. It works in the
// camera's space.
class Shader {
 public:
  // `soft_gradient` is in the unit of the gradients to come, for each step.
  Shader(const FrameView& view, double soft_gradient)
      : soft_gradient_(static_cast<float>(std::min(soft_gradient, 1e37))) {
    const Lighting& lighting = view.lighting;
    unshaded_ = ambient_ = static_cast<float>(lighting.ambient);
    whole_exponent_ = static_cast<unsigned>(lighting.shininess / 2);
    rest_of_exponent_ = static_cast<float>(lighting.shininess / 2 - whole_exponent_);
    shiny_ = lighting.specular > 0;
    dull_ = shiny_ ? std::pow(1e-4F, 2 / static_cast<float>(lighting.shininess)) : 1;
    double brightest = lighting.ambient;
    for (const Light& light : lighting.lights) {
      lamps_[lamp_count_++] = {narrow(light.direction),
                               static_cast<float>(lighting.diffuse * light.intensity),
                               static_cast<float>(lighting.specular * light.intensity)};
      unshaded_ += static_cast<float>(0.75 * lighting.diffuse * light.intensity);
      brightest += (lighting.diffuse + lighting.specular) * light.intensity;
    }
    brightest_ = view.lit ? std::max(1.F, static_cast<float>(brightest)) : 1;
    gradient_to_camera_ = {narrow(view.right), narrow(view.up), narrow(view.forward)};
    for (std::size_t axis = 0; axis < 3; ++axis) to_camera_[axis] = narrow(view.to_camera[axis]);
  }

  // No sample's colour, and no background, is brighter than this.
  float brightest() const { return brightest_; }

  // Of a sample of the rays from `i`, whose gradient is in index space.
  HWY_INLINE Triple shade(const Triple& rgb, const Triple& gradient, const Rays& rays,
                          std::size_t i) const {
    return shade(rgb, transform(gradient_to_camera_, gradient), [&]() HWY_ATTR {
      return transform(to_camera_, rays.get_triple(Rays::stride, i));
    });
  }

  // `sight()` gives the direction of the rays.
  template <class Sight>
  HWY_INLINE Triple shade(const Triple& rgb, const Triple& gradient, Sight sight) const {
    const Triple normal = unit(gradient);
    Floats brightness = splat(ambient_);
    for (std::size_t l = 0; l < lamp_count_; ++l) {
      const Floats facing = hn::Abs(dot(splat_all(lamps_[l].direction), normal));
      brightness = hn::MulAdd(facing, splat(lamps_[l].diffuse), brightness);
    }
    Floats white = shiny_ ? highlight(normal, sight()) : splat(0);
    if (soft_gradient_ > 0) {
      const Floats steepness = dot(gradient, normal);
      const Floats effect = hn::IfThenElseZero(hn::Gt(steepness, splat(0)),
                                               steepness / (steepness + splat(soft_gradient_)));
      brightness = hn::MulAdd(brightness - splat(unshaded_), effect, splat(unshaded_));
      white *= effect;
    }
    return {hn::MulAdd(rgb[0], brightness, white), hn::MulAdd(rgb[1], brightness, white),
            hn::MulAdd(rgb[2], brightness, white)};
  }

 private:
  using Vector = std::array<float, 3>;
  using Matrix = std::array<Vector, 3>;
  struct Lamp {
    Vector direction;
    float diffuse;
    float specular;
  };

  static Vector narrow(Vec3 v) {
    return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
  }
  static HWY_INLINE Triple splat_all(const Vector& v) {
    return {splat(v[0]), splat(v[1]), splat(v[2])};
  }
  static HWY_INLINE Floats dot(const Triple& a, const Triple& b) {
    return hn::MulAdd(a[0], b[0], hn::MulAdd(a[1], b[1], a[2] * b[2]));
  }
  static HWY_INLINE Triple transform(const Matrix& m, const Triple& v) {
    return {dot(splat_all(m[0]), v), dot(splat_all(m[1]), v), dot(splat_all(m[2]), v)};
  }

  // Zero for a vector that is zero or not finite. Scaling comes first, because the square of a
  // gradient in the data's own units may not fit a float.
  static HWY_INLINE Triple unit(const Triple& v) {
    const Floats size = hn::Abs(v[0]) + hn::Abs(v[1]) + hn::Abs(v[2]);
    const Mask sound = hn::And(hn::Gt(size, splat(2e-38)), hn::Lt(size, splat(8e37)));
    const Floats shrink = hn::ApproximateReciprocal(size);
    const Triple small = {v[0] * shrink, v[1] * shrink, v[2] * shrink};
    const Floats factor = splat(1) / hn::Sqrt(dot(small, small));
    return {hn::IfThenElseZero(sound, small[0] * factor),
            hn::IfThenElseZero(sound, small[1] * factor),
            hn::IfThenElseZero(sound, small[2] * factor)};
  }

  // Squaring is several times cheaper than a logarithm, and the usual exponents are whole.
  HWY_INLINE Floats sharpened(Floats base) const {
    Floats power = splat(1);
    if (rest_of_exponent_ > 0) power = hn::Exp(df, splat(rest_of_exponent_) * hn::Log(df, base));
    for (unsigned bits = whole_exponent_; bits > 0; bits /= 2, base *= base) {
      if (bits % 2 == 1) power *= base;
    }
    return power;
  }

  HWY_NOINLINE Floats highlight(const Triple& normal, const Triple& away) const {
    Floats sum = splat(0);
    for (std::size_t l = 0; l < lamp_count_; ++l) {
      const Triple to_lamp = splat_all(lamps_[l].direction);
      const Triple halfway = {to_lamp[0] - away[0], to_lamp[1] - away[1], to_lamp[2] - away[2]};
      const Floats along = dot(halfway, normal);
      const Floats cosine_squared = along * along / (dot(halfway, halfway) + splat(1e-12));
      const Mask gleams = hn::Gt(cosine_squared, splat(dull_));
      // The other lanes would sink into denormals, which are slow.
      const Floats power = sharpened(hn::IfThenElse(gleams, cosine_squared, splat(1)));
      sum = hn::MulAdd(hn::IfThenElseZero(gleams, power), splat(lamps_[l].specular), sum);
    }
    return sum;
  }

  std::array<Lamp, max_lights> lamps_ = {};
  std::size_t lamp_count_ = 0;
  Matrix gradient_to_camera_ = {};
  Matrix to_camera_ = {};
  float soft_gradient_;
  float ambient_ = 1;
  float unshaded_ = 1;           // the brightness where there is no gradient to shade by
  unsigned whole_exponent_ = 0;  // of half the shininess, as it is a squared cosine that is raised
  float rest_of_exponent_ = 0;
  float dull_ = 1;  // a squared cosine below this has no highlight
  float brightest_ = 1;
  bool shiny_ = false;
};

}  // namespace codims::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
