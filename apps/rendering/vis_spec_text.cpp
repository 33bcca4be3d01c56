#include <fmt/format.h>

#include <cmath>
#include <pugixml.hpp>
#include <sstream>

#include "apps/rendering/vis_spec.hpp"

namespace codims {
namespace {

// Numbers are written in the fewest digits that read back as the same.
class Written {
 public:
  Written(pugi::xml_node parent, const char* name) : node_(parent.append_child(name)) {}

  Written add(const char* name) const { return {node_, name}; }

  const Written& set(const char* attribute, const std::string& text) const {
    pugi::xml_node(node_).append_attribute(attribute).set_value(text.c_str());
    return *this;
  }
  const Written& set(const char* attribute, Vec3 v) const {
    return set(attribute, fmt::format("{} {} {}", v.x, v.y, v.z));
  }
  // An infinite end of an interval is one that is left out.
  const Written& set(const char* attribute, std::optional<double> number) const {
    return number && std::isfinite(*number) ? set(attribute, fmt::format("{}", *number)) : *this;
  }

 private:
  pugi::xml_node node_;
};

void write_lighting(const Lighting& lighting, const Written& element) {
  element.set("ambient", lighting.ambient)
      .set("diffuse", lighting.diffuse)
      .set("specular", lighting.specular)
      .set("shininess", lighting.shininess);
  if (lighting.soft_gradient > 0) element.set("soft_gradient", lighting.soft_gradient);
  for (const Light& light : lighting.lights) {
    element.add("light").set("direction", light.direction).set("intensity", light.intensity);
  }
}

void write_viewing(const VisSettings& settings, const Written& viewing) {
  if (settings.lighting) write_lighting(*settings.lighting, viewing.add("lighting"));
  const Written viewport = viewing.add("viewport_transform");
  viewport.set("width", std::to_string(settings.width))
      .set("height", std::to_string(settings.height))
      .set("background", settings.background);
  for (const CameraKey& key : settings.cameras) {
    const Written camera = viewport.add("camera");
    if (settings.cameras.back().frame > 0) camera.set("frame", std::to_string(key.frame));
    camera.set("position", key.position.value())
        .set("look_at", key.look_at.value())
        .set("up", key.up.value());
    if (key.view_height) {
      camera.set("projection", "orthographic").set("view_height", key.view_height);
    } else {
      camera.set("fov", key.fov);
    }
  }
  if (!settings.field.empty()) viewing.add("data_specific").set("field", settings.field);
}

void write_raycasting(const VisSettings& settings, const Written& raycasting) {
  raycasting.set("step", settings.step);
  if (settings.maximum) raycasting.set("mode", "maximum");
  if (settings.nearest == true) raycasting.set("interpolation", "nearest");
  if (settings.scale_min || settings.scale_max) {
    raycasting.add("scale").set("min", settings.scale_min).set("max", settings.scale_max);
  }
  if (!settings.colors.empty()) {
    const Written scheme = raycasting.add("color_scheme");
    for (const ColorStop& stop : settings.colors) {
      scheme.add("stop").set("value", stop.value).set("rgb", stop.rgb);
    }
  }
  for (const OpacityInterval& interval : settings.intervals) {
    const Written element = raycasting.add("interval_range");
    element.set("from", interval.from).set("to", interval.to).set("opacity", interval.opacity);
    if (interval.opacity_to != interval.opacity) element.set("opacity_to", interval.opacity_to);
  }
  for (const ClipPlane& clip : settings.clips) {
    raycasting.add("clip").set("point", clip.point).set("normal", clip.normal);
  }
  for (const ShadedSurface& surface : settings.isosurfaces) {
    raycasting.add("isosurface")
        .set("value", surface.value)
        .set("rgb", surface.rgb)
        .set("opacity", surface.opacity);
  }
  if (const std::optional<PathStyle>& style = settings.paths) {
    raycasting.add("paths")
        .set("radius", style->radius)
        .set("rgb", style->rgb)
        .set("color_scheme", style->color_map);
  }
}

}  // namespace

std::string vis_spec_text(const VisSettings& complete) {
  pugi::xml_document document;
  const Written root(document, "visSpec");
  root.set("version", "1");
  write_viewing(complete, root.add("viewing_parameters"));
  write_raycasting(complete, root.add("raycasting"));
  std::ostringstream text;
  document.save(text, "  ", pugi::format_indent | pugi::format_no_declaration);
  return text.str();
}

}  // namespace codims
