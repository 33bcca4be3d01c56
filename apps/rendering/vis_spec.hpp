#pragma once

#include <codims/type.hpp>
#include <codims/value.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace codims {

inline constexpr std::size_t max_lights = 16;
inline constexpr std::size_t max_clips = 16;
inline constexpr std::size_t max_isosurfaces = 16;
inline constexpr std::int64_t max_frames = 1'000'000;

struct Light {
  Vec3 direction;  // towards the light
  double intensity = 1;
};

struct Lighting {
  double ambient = 0.3;
  double diffuse = 0.7;
  double specular = 0;
  double shininess = 20;
  double soft_gradient =
      0;  // where values change this much in a voxel, shading has half its effect
  std::vector<Light> lights = {};  // with none, the lights go with the camera
};

// For a volume with no viewing parameters, and for surfaces and paths in an unlit one.
inline Lighting usual_lighting() { return {.ambient = 0.35, .specular = 0.15, .shininess = 30}; }

struct CameraKey {
  std::int64_t frame = 0;
  std::optional<Vec3> position = {};
  std::optional<Vec3> look_at = {};
  std::optional<Vec3> up = {};
  double fov = 30;
  std::optional<double> view_height = {};  // of an orthographic camera
};

struct ValueRange {
  double min;
  double max;
};

struct ColorStop {
  double value;
  Vec3 rgb;
};

// Covers the values from `from` up to, but not including, `to`. An end may be infinite.
struct OpacityInterval {
  double from;
  double to;
  double opacity;
  double opacity_to;
};

// Removes the side that the normal points to.
struct ClipPlane {
  Vec3 point;
  Vec3 normal;
};

struct ShadedSurface {
  double value;
  Vec3 rgb;
  double opacity;
};

struct PathStyle {
  std::optional<double> radius;
  Vec3 rgb = {1, 1, 1};
  std::string color_map = "viridis";  // for paths that carry values
};

// How to show a volume. What is empty here is derived from the data.
struct VisSettings {
  std::int64_t frame_count() const {
    return orbit_frames > 0 ? orbit_frames : cameras.back().frame + 1;
  }
  bool shows_only_surfaces() const { return !isosurfaces.empty() && intervals.empty(); }

  std::string name;
  std::int64_t orbit_frames = 0;

  bool has_viewing_parameters = false;  // then it is unlit without `lighting`
  std::optional<Lighting> lighting;
  std::size_t width = 800;
  std::size_t height = 800;
  Vec3 background = {0, 0, 0};
  std::vector<CameraKey> cameras;  // at least one, by ascending frame
  std::optional<bool> orthographic;
  std::string field;

  std::optional<double> step;
  bool maximum = false;  // each ray shows only its greatest value
  std::optional<bool> nearest;
  std::optional<double> scale_min;
  std::optional<double> scale_max;
  std::string color_map;  // in place of `colors`
  bool reversed = false;
  std::vector<ColorStop> colors;           // by ascending value
  std::vector<OpacityInterval> intervals;  // where they overlap, the later one counts
  std::vector<ClipPlane> clips;
  std::vector<ShadedSurface> isosurfaces;
  std::optional<PathStyle> paths;
};

// Of settings that leave nothing open. Parsing it gives them back exactly, but for the orbit.
std::string vis_spec_text(const VisSettings& complete);

// The settings as the user wrote them.
struct VisSpec final : Object, VisSettings {
  static constexpr const char* handle_name = "VISSPEC";
  static constexpr std::size_t max_bytes = 4 << 20;

  // `name` stands for the text in errors. An orbit of 0 frames leaves the camera alone.
  static std::shared_ptr<const VisSpec> parse(std::string_view xml, const std::string& name,
                                              std::int64_t orbit_frames = 0);

  std::string type_name() const override { return handle_name; }
  std::string describe(std::int64_t part) const override;
  std::string encode() const override;
  static std::shared_ptr<const VisSpec> decode(std::string_view bytes);

  std::string xml;
};

}  // namespace codims
