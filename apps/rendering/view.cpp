#include "apps/rendering/view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <codims/error.hpp>
#include <numbers>

#include "apps/rendering/vectors.hpp"

namespace codims {
namespace {

using Eigen::Matrix3d;
using Eigen::Vector3d;

// Past this, a float no longer counts a ray's samples exactly, and a picture would take hours.
constexpr double max_samples_per_ray = 1 << 22;

struct Camera {
  explicit Camera(const CameraKey& key)
      : position(vector_of(key.position.value())),
        look_at(vector_of(key.look_at.value())),
        up(vector_of(key.up.value()).stableNormalized()),
        opening(key.view_height.value_or(key.fov)) {}

  Vector3d position;
  Vector3d look_at;
  Vector3d up;
  double opening;  // the height of an orthographic view, or else the angle
};

Camera camera_at(std::int64_t frame, const VisSettings& spec) {
  const auto next = std::partition_point(spec.cameras.begin(), spec.cameras.end() - 1,
                                         [&](const CameraKey& key) { return key.frame < frame; });
  Camera camera(*next);
  if (next != spec.cameras.begin() && frame < next->frame) {
    const Camera before(next[-1]);
    const double share = static_cast<double>(next->frame - frame) /
                         static_cast<double>(next->frame - next[-1].frame);
    camera.position += share * (before.position - camera.position);
    camera.look_at += share * (before.look_at - camera.look_at);
    camera.up += share * (before.up - camera.up);
    camera.opening += share * (before.opening - camera.opening);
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

std::array<Vec3, 3> rows_of(const Matrix3d& matrix) {
  return {vec3_of(matrix.row(0)), vec3_of(matrix.row(1)), vec3_of(matrix.row(2))};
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
  return {rows_of(to_index), to_index.determinant() < 0};
}

Ray FrameView::sight(std::size_t x, std::size_t y) const {
  const double u = (static_cast<double>(x) + 0.5 - static_cast<double>(width) / 2) * pixel;
  const double v = (static_cast<double>(height) / 2 - static_cast<double>(y) - 0.5) * pixel;
  if (orthographic) return {{u, v, 0}, {0, 0, 1}};
  return {{0, 0, 0}, 1 / std::sqrt(u * u + v * v + 1) * Vec3{u, v, 1}};
}

Ray FrameView::to_index_space(const Ray& sight) const {
  const auto turned = [this](Vec3 v) { return v.x * right + v.y * up + v.z * forward; };
  return {eye + turned(sight.origin), turned(sight.stride)};
}

Vec3 FrameView::from_world(Vec3 point) const {
  const Vec3 offset = 1 / step_length * (point - position);
  return {dot(axes[0], offset), dot(axes[1], offset), dot(axes[2], offset)};
}

FrameView make_view(const VisSettings& settings, std::int64_t frame, const UniformGrid& grid) {
  const double step = settings.step.value();
  const Matrix3d grid_axes = axes_in_steps(grid, step);
  check_ray_length(grid_axes, grid);
  const Camera camera = camera_at(frame, settings);
  const Vector3d forward = (camera.look_at - camera.position).stableNormalized();
  const Vector3d right = forward.cross(camera.up).normalized();
  Matrix3d camera_axes;
  camera_axes << right, right.cross(forward), forward;

  const double step_length = step * smallest_spacing(grid);
  const bool orthographic = settings.orthographic == true;
  const double view_height = orthographic ? camera.opening / step_length
                                          : 2 * std::tan(camera.opening * std::numbers::pi / 360);
  const Matrix3d to_index = grid_axes.inverse();
  const Vector3d eye = (camera.position - vector_of(grid.origin)) / step_length;
  FrameView view = {
      .width = settings.width,
      .height = settings.height,
      .orthographic = orthographic,
      .pixel = view_height / static_cast<double>(settings.height),
      .eye = vec3_of(to_index * eye),
      .forward = vec3_of(to_index * forward),
      .right = vec3_of(to_index * right),
      .up = vec3_of(to_index * camera_axes.col(1)),
      .to_camera = rows_of(camera_axes.transpose() * grid_axes),
      .position = vec3_of(camera.position),
      .axes = rows_of(camera_axes.transpose()),
      .step_length = step_length,
      .lit = settings.lighting && !settings.maximum,
      .lighting = in_camera_space(settings.lighting.value_or(usual_lighting()), camera_axes),
  };
  // Further away, a double could not place a sample within a voxel.
  if (!(eye.norm() + view_height < 1e13)) {
    throw Error(ErrorKind::data,
                fmt::format("\"{}\": the camera is too far from the volume", settings.name));
  }
  for (const ClipPlane& clip : settings.clips) {
    const Vector3d normal = vector_of(clip.normal).stableNormalized();
    view.kept.push_back({vec3_of(grid_axes.transpose() * normal),
                         normal.dot(vector_of(clip.point - grid.origin)) / step_length});
  }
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
  // The first sample is half a step from the eye, so none is nearly as near as this plane.
  const Eigen::Array2d size(view.width, view.height);
  const double near = 1e-3 / std::hypot(1.0, view.pixel * size.matrix().norm() / 2);
  Eigen::AlignedBox2d box;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const Vector3d& corner = corners[i];
    if (view.orthographic) box.extend(corner.head<2>());
    if (view.orthographic || corner.z() < near) continue;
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
