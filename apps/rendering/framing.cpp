#include "apps/rendering/framing.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "apps/rendering/summary.hpp"
#include "apps/rendering/vectors.hpp"

namespace codims {
namespace {

using Eigen::Vector3d;
using Outline = std::vector<Vector3d>;

// The outline comes from a sample of the voxels, so the object reaches a little beyond it.
constexpr double frame_margin = 1.1;

double length_along(const UniformGrid& grid, std::size_t axis) {
  return vector_of(grid.axes[axis]).stableNorm() * static_cast<double>(grid.size[axis] - 1);
}

// All of a sheet shows, even its background.
Outline outline_to_frame(const Block& block) {
  const UniformGrid& grid = block.grid();
  Outline outline;
  if (!flat_axis(block)) {
    for (const Vec3 point : block.volume()->summary().outline) outline.push_back(vector_of(point));
    return outline;
  }
  for (std::size_t i = 0; i < 8; ++i) {
    const Index3 corner = grid_corner(grid.size, i);
    outline.push_back(vector_of(subgrid(grid, {corner, corner}).origin));
  }
  return outline;
}

Vector3d centre_of(const Outline& outline) {
  Eigen::AlignedBox3d box;
  for (const Vector3d& point : outline) box.extend(point);
  return box.center();
}

// From the front, to the right and above: the more from above, the lower the object is.
Vector3d usual_outward(const Vector3d& up, const Outline& outline) {
  double height = 0;
  double reach = 0;
  for (const Vector3d& point : outline) {
    height = std::max(height, std::abs(point.dot(up)));
    reach = std::max(reach, point.cross(up).stableNorm());
  }
  const double rise = height > 0 ? std::clamp(0.32 * reach / height, 0.4, 1.2) : 1.2;
  const Vector3d side = parallel(up, Vector3d::UnitX()) ? Vector3d::UnitY() : Vector3d::UnitX();
  const Vector3d front = side.cross(up).normalized();
  return (front + 0.6 * up.cross(front) + rise * up).normalized();
}

Vector3d facing_side(const UniformGrid& grid, std::size_t axis) {
  const Vector3d normal = vector_of(grid.axes[(axis + 1) % 3])
                              .stableNormalized()
                              .cross(vector_of(grid.axes[(axis + 2) % 3]).stableNormalized());
  return (normal.dot(Vector3d(0.6, -1, 0.45)) < 0 ? -normal : normal).normalized();
}

// Square on, a sheet's isosurfaces would be seen from their edges.
std::optional<std::size_t> axis_to_face(const VisSettings& settings, const Block& block) {
  return settings.shows_only_surfaces() ? std::nullopt : flat_axis(block);
}

// What it takes to keep an outline in the picture.
struct Fit {
  double distance = 0;
  double half_height = 0;  // of an orthographic view
};

Fit fit_outline(const Outline& outline, const Vector3d& outward, const Vector3d& up, int turns,
                double aspect, double slope) {
  Fit fit;
  for (int turn = 0; turn < turns; ++turn) {
    const Vector3d back = Eigen::AngleAxisd(2 * std::numbers::pi * turn / turns, up) * outward;
    const Vector3d right = up.cross(back).normalized();
    const Vector3d above = back.cross(right);
    for (const Vector3d& point : outline) {
      const double half_height =
          frame_margin * std::max(std::abs(point.dot(above)), std::abs(point.dot(right)) / aspect);
      fit.half_height = std::max(fit.half_height, half_height);
      fit.distance = std::max(fit.distance, point.dot(back) + half_height / slope);
    }
  }
  return fit;
}

// Sets the position, and returns the half height that an orthographic view needs.
double place_camera(CameraKey& key, const VisSettings& settings, const Block& block, double slope) {
  const UniformGrid& grid = block.grid();
  const Vector3d look_at = vector_of(key.look_at.value());
  Outline outline = outline_to_frame(block);
  for (Vector3d& point : outline) point -= look_at;
  Vector3d up = vector_of(key.up.value_or(Vec3{0, 0, 1})).stableNormalized();
  Vector3d outward = usual_outward(up, outline);
  int turns = 36;  // so that all of an orbit stays in view
  if (const std::optional<std::size_t> axis = axis_to_face(settings, block)) {
    const Vector3d normal = facing_side(grid, *axis);
    if (!key.up && std::abs(normal.z()) > std::sqrt(0.5)) up = Vector3d::UnitY();
    if (!parallel(up, normal)) outward = normal;
    turns = 1;
  }
  const double aspect = static_cast<double>(settings.width) / static_cast<double>(settings.height);
  Fit fit = fit_outline(outline, outward, up, turns, aspect, slope);
  // Nothing is gained by coming so near that a speck fills the picture.
  const double diagonal =
      std::hypot(length_along(grid, 0), length_along(grid, 1), length_along(grid, 2));
  if (turns > 1) {
    fit = {std::max(fit.distance, diagonal / 8 / slope), std::max(fit.half_height, diagonal / 8)};
  }
  // An orthographic camera would cut off what lies behind it, and loses nothing by distance.
  if (settings.orthographic == true) fit.distance += diagonal;
  key.position = vec3_of(look_at + fit.distance * outward);
  key.up = key.up.value_or(vec3_of(up));
  return fit.half_height;
}

void complete_camera(CameraKey& key, const VisSettings& settings, const Block& block) {
  if (!key.look_at) key.look_at = vec3_of(centre_of(outline_to_frame(block)));
  const double slope = std::tan(key.fov * std::numbers::pi / 360);
  double half_height = 0;
  if (key.position) {
    const Vector3d forward = vector_of(*key.look_at - *key.position);
    if (!key.up) key.up = parallel(Vector3d::UnitZ(), forward) ? Vec3{0, 1, 0} : Vec3{0, 0, 1};
    half_height = slope * forward.stableNorm();
  } else {
    half_height = place_camera(key, settings, block, slope);
  }
  if (settings.orthographic == true && !key.view_height) key.view_height = 2 * half_height;
}

}  // namespace

std::optional<std::size_t> flat_axis(const Block& block) {
  const std::optional<std::size_t> axis = thin_axis(block.grid());
  if (!axis || block.grid().size[*axis] == 2) return axis;
  return block.volume()->summary().kind == VolumeSummary::Kind::sheet ? axis : std::nullopt;
}

void complete_cameras(VisSettings& settings, const Block& block) {
  const bool placed = std::any_of(settings.cameras.begin(), settings.cameras.end(),
                                  [](const CameraKey& key) { return key.position.has_value(); });
  if (!settings.orthographic) settings.orthographic = !placed && axis_to_face(settings, block);
  for (CameraKey& key : settings.cameras) complete_camera(key, settings, block);
}

}  // namespace codims
