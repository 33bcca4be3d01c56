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
  std::vector<Light> lights = {};  // with none, the lights go with the camera
};

struct CameraKey {
  std::int64_t frame = 0;
  std::optional<Vec3> position = {};
  std::optional<Vec3> look_at = {};
  std::optional<Vec3> up = {};
  double fov = 30;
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

// How to show a volume, as the user wrote it. What is empty here is derived from the data.
struct VisSpec final : Object {
  static constexpr const char* handle_name = "VISSPEC";

  // `name` stands for the text in errors. An orbit of 0 frames leaves the camera alone.
  static std::shared_ptr<const VisSpec> parse(std::string_view xml, const std::string& name,
                                              std::int64_t orbit_frames = 0);

  std::int64_t frame_count() const {
    return orbit_frames > 0 ? orbit_frames : cameras.back().frame + 1;
  }

  std::string type_name() const override { return handle_name; }
  std::string describe(std::int64_t part) const override;
  std::string encode() const override;
  static std::shared_ptr<const VisSpec> decode(std::string_view bytes);

  std::string name;
  std::string xml;
  std::int64_t orbit_frames = 0;

  // Unlit if empty.
  std::optional<Lighting> lighting = Lighting{.ambient = 0.35, .specular = 0.15, .shininess = 30};
  std::size_t width = 800;
  std::size_t height = 800;
  Vec3 background = {0, 0, 0};
  std::vector<CameraKey> cameras;  // at least one, by ascending frame
  std::string field;

  std::optional<double> step;
  std::optional<double> scale_min;
  std::optional<double> scale_max;
  std::vector<ColorStop> colors;           // by ascending value
  std::vector<OpacityInterval> intervals;  // where they overlap, the later one counts
};

}  // namespace codims
