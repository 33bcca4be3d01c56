#include "apps/rendering/view.hpp"

#include <fmt/core.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <codims/error.hpp>
#include <numbers>

namespace codims {
namespace {

using Eigen::Matrix3d;
using Eigen::Vector3d;

// Past this, a float no longer counts a ray's samples exactly, and a picture would take hours.
constexpr double max_samples_per_ray = 1 << 22;

Vector3d vector_of(Vec3 v) { return {v.x, v.y, v.z}; }
Vec3 vec3_of(const Vector3d& v) { return {v.x(), v.y(), v.z()}; }

struct Camera {
  Vector3d position;
  Vector3d look_at;
  Vector3d up;
  double half_fov;  // in radians
};

bool parallel(const Vector3d& a, const Vector3d& b) {
  return !(a.stableNormalized().cross(b.stableNormalized()).norm() > 1e-9);
}

Camera complete(const CameraKey& key, const VisSpec& spec, const Volume& volume) {
  Camera camera;
  camera.half_fov = key.fov * std::numbers::pi / 360;
  camera.look_at = vector_of(key.look_at ? *key.look_at : volume.summary().centre);
  camera.up = vector_of(key.up.value_or(Vec3{0, 0, 1})).stableNormalized();
  if (key.position) {
    camera.position = vector_of(*key.position);
    if (!key.up && parallel(camera.up, camera.look_at - camera.position)) camera.up = {0, 1, 0};
    return camera;
  }
  // From the front, to the right and above, and far enough that all of an orbit stays in view.
  const Vector3d side =
      parallel(camera.up, Vector3d::UnitX()) ? Vector3d::UnitY() : Vector3d::UnitX();
  const Vector3d front = side.cross(camera.up).normalized();
  const Vector3d outward = (front + 0.6 * camera.up.cross(front) + 0.45 * camera.up).normalized();
  const VolumeSummary summary = volume.summary();
  const double radius = summary.radius + (vector_of(summary.centre) - camera.look_at).norm();
  const double narrowing =
      std::min(1.0, static_cast<double>(spec.width) / static_cast<double>(spec.height));
  const double half_angle = std::atan(narrowing * std::tan(camera.half_fov));
  camera.position = camera.look_at + radius / std::sin(half_angle) * outward;
  return camera;
}

Camera camera_at(std::int64_t frame, const VisSpec& spec, const Volume& volume) {
  const auto next = std::partition_point(spec.cameras.begin(), spec.cameras.end() - 1,
                                         [&](const CameraKey& key) { return key.frame < frame; });
  Camera camera = complete(*next, spec, volume);
  if (next != spec.cameras.begin() && frame < next->frame) {
    const Camera before = complete(next[-1], spec, volume);
    const double share = static_cast<double>(next->frame - frame) /
                         static_cast<double>(next->frame - next[-1].frame);
    camera.position += share * (before.position - camera.position);
    camera.look_at += share * (before.look_at - camera.look_at);
    camera.up += share * (before.up - camera.up);
    camera.half_fov += share * (before.half_fov - camera.half_fov);
  }
  if (spec.orbit_frames > 0 && frame % spec.orbit_frames != 0) {
    const double turns = static_cast<double>(frame) / static_cast<double>(spec.orbit_frames);
    const Eigen::AngleAxisd turn(2 * std::numbers::pi * turns, camera.up);
    camera.position = camera.look_at + turn * (camera.position - camera.look_at);
  }
  if (parallel(camera.up, camera.look_at - camera.position)) {
    throw Error(ErrorKind::data,
                fmt::format("\"{}\": the camera of frame {} looks along its \"up\" direction, or "
                            "at its own position",
                            spec.name, frame),
                "choose another \"up\" or \"position\"");
  }
  return camera;
}

Lighting in_camera_space(Lighting lighting, const Matrix3d& camera_axes) {
  for (Light& light : lighting.lights) {
    light.direction = vec3_of(camera_axes.transpose() * vector_of(light.direction));
  }
  // A key light over the viewer's left shoulder, and a weaker one from the right.
  if (lighting.lights.empty())
    lighting.lights = {{{-0.4, 0.55, -1}, 0.85}, {{0.7, -0.1, -1}, 0.25}};
  for (Light& light : lighting.lights) {
    light.direction = vec3_of(vector_of(light.direction).stableNormalized());
  }
  return lighting;
}

// The columns are the grid's axes, in steps.
Matrix3d axes_in_steps(const UniformGrid& grid, double step) {
  Matrix3d axes;
  axes << vector_of(grid.axes[0]), vector_of(grid.axes[1]), vector_of(grid.axes[2]);
  axes /= step * smallest_spacing(grid);
  if (!(std::abs(axes.colwise().normalized().determinant()) > 1e-9)) {
    throw Error(ErrorKind::data, "the volume has no thickness: its axes lie in one plane");
  }
  return axes;
}

void check_ray_length(const Matrix3d& axes, const UniformGrid& grid) {
  double samples = 0;
  for (int axis = 0; axis < 3; ++axis) {
    samples += axes.col(axis).norm() * static_cast<double>(grid.size[axis] - 1);
  }
  if (samples > max_samples_per_ray) {
    throw Error(ErrorKind::resource,
                fmt::format("a ray could take {:.0f} samples, and the limit is {:.0f}", samples,
                            max_samples_per_ray),
                "give <raycasting> a larger step; it is measured in the smallest voxel spacing");
  }
}

}  // namespace

double smallest_spacing(const UniformGrid& grid) {
  const auto length = [&](std::size_t axis) { return vector_of(grid.axes[axis]).stableNorm(); };
  return std::min({length(0), length(1), length(2)});
}

Gradients gradients_of(const UniformGrid& grid) {
  const Matrix3d to_index = axes_in_steps(grid, 1).inverse();
  return {{vec3_of(to_index.row(0)), vec3_of(to_index.row(1)), vec3_of(to_index.row(2))},
          to_index.determinant() < 0};
}

FrameView make_view(const VisSpec& spec, std::int64_t frame, double step, const Block& block) {
  const UniformGrid& grid = block.grid();
  const Matrix3d grid_axes = axes_in_steps(grid, step);
  check_ray_length(grid_axes, grid);
  const Camera camera = camera_at(frame, spec, *block.volume());
  const Vector3d forward = (camera.look_at - camera.position).stableNormalized();
  const Vector3d right = forward.cross(camera.up).normalized();
  Matrix3d camera_axes;
  camera_axes << right, right.cross(forward), forward;

  const Matrix3d to_index = grid_axes.inverse();
  const Matrix3d to_camera = camera_axes.transpose() * grid_axes;
  const Vector3d eye = (camera.position - vector_of(grid.origin)) / (step * smallest_spacing(grid));
  FrameView view = {
      .width = spec.width,
      .height = spec.height,
      .pixel = 2 * std::tan(camera.half_fov) / static_cast<double>(spec.height),
      .eye = vec3_of(to_index * eye),
      .forward = vec3_of(to_index * forward),
      .right = vec3_of(to_index * right),
      .up = vec3_of(to_index * camera_axes.col(1)),
      .to_camera = {vec3_of(to_camera.row(0)), vec3_of(to_camera.row(1)),
                    vec3_of(to_camera.row(2))},
  };
  // Further away, a double could not place a sample within a voxel.
  if (!(eye.norm() < 1e13)) {
    throw Error(ErrorKind::data,
                fmt::format("\"{}\": the camera is too far from the volume", spec.name));
  }
  if (spec.lighting) view.lighting = in_camera_space(*spec.lighting, camera_axes);
  return view;
}

PixelBox footprint(const FrameView& view, const Extent& extent) {
  std::array<Vector3d, 8> corners;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const auto along = [&](std::size_t axis) {
      return static_cast<double>((i >> axis & 1 ? extent.last : extent.first)[axis]);
    };
    const Vector3d offset = Vector3d(along(0), along(1), along(2)) - vector_of(view.eye);
    for (int axis = 0; axis < 3; ++axis) {
      corners[i][axis] = vector_of(view.to_camera[axis]).dot(offset);
    }
  }
  // The first sample is half a step from the eye, so none is as near as this plane.
  const Eigen::Array2d size(view.width, view.height);
  const double near = 0.25 / std::hypot(1.0, view.pixel * size.matrix().norm() / 2);
  Eigen::AlignedBox2d box;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const Vector3d& corner = corners[i];
    if (corner.z() < near) continue;
    box.extend(corner.hnormalized());
    for (const std::size_t bit : {1, 2, 4}) {
      const Vector3d edge = corners[i ^ bit] - corner;
      if (corners[i ^ bit].z() >= near) continue;
      box.extend((corner + (near - corner.z()) / edge.z() * edge).head<2>() / near);
    }
  }
  if (box.isEmpty()) return {};
  const auto pixel = [&](double plane, int axis, double margin) {
    return static_cast<std::size_t>(
        std::clamp(plane / view.pixel + size[axis] / 2 + margin, 0.0, size[axis]));
  };
  return {pixel(box.min().x(), 0, -1), pixel(-box.max().y(), 1, -1), pixel(box.max().x(), 0, 2),
          pixel(-box.min().y(), 1, 2)};
}

}  // namespace codims
