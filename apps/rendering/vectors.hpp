#pragma once

#include <Eigen/Geometry>
#include <codims/type.hpp>

namespace codims {

inline Eigen::Vector3d vector_of(Vec3 v) { return {v.x, v.y, v.z}; }
inline Vec3 vec3_of(const Eigen::Vector3d& v) { return {v.x(), v.y(), v.z()}; }

inline bool parallel(const Eigen::Vector3d& a, const Eigen::Vector3d& b) {
  return !(a.stableNormalized().cross(b.stableNormalized()).norm() > 1e-9);
}

}  // namespace codims
