#include "apps/rendering/vis_spec.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <codims/bytes.hpp>
#include <codims/image.hpp>
#include <limits>
#include <set>

#include "apps/rendering/color_maps.hpp"
#include "apps/rendering/vis_spec_element.hpp"

namespace codims {
namespace {

constexpr std::uint32_t vis_spec_version = 1;
constexpr Limits fraction = {0, 1};
constexpr Limits strength = {0, 100};

Lighting read_lighting(const VisSpecElement& element) {
  Lighting lighting;
  lighting.ambient = element.number("ambient", strength).value_or(lighting.ambient);
  lighting.diffuse = element.number("diffuse", strength).value_or(lighting.diffuse);
  lighting.specular = element.number("specular", strength).value_or(lighting.specular);
  lighting.shininess = element.number("shininess", {0, 1000}).value_or(lighting.shininess);
  lighting.soft_gradient = element.number("soft_gradient", {0, 1e300}).value_or(0);
  for (const VisSpecElement& light : element.children("light", max_lights)) {
    lighting.lights.push_back(
        {light.direction("direction").value(), light.number("intensity", strength).value_or(1)});
  }
  return lighting;
}

std::vector<CameraKey> read_cameras(const std::vector<VisSpecElement>& elements) {
  std::vector<CameraKey> cameras;
  std::set<std::int64_t> frames;
  for (const VisSpecElement& element : elements) {
    const auto frame = element.whole_number("frame", {0, max_frames - 1});
    if (!frame && elements.size() > 1) {
      element.fail("each of several cameras needs a \"frame\"", "frames are numbered from 0");
    }
    CameraKey camera = {frame.value_or(0), element.triple("position"), element.triple("look_at"),
                        element.direction("up")};
    camera.fov = element.number("fov", {0.001, 179}).value_or(camera.fov);
    camera.view_height = element.length("view_height");
    if (!frames.insert(camera.frame).second) {
      element.fail(fmt::format("there are two cameras for frame {}", camera.frame));
    }
    if (camera.position && camera.position == camera.look_at) {
      element.fail("the camera's position and look_at are the same point");
    }
    cameras.push_back(camera);
  }
  std::sort(cameras.begin(), cameras.end(),
            [](const CameraKey& a, const CameraKey& b) { return a.frame < b.frame; });
  if (cameras.empty()) cameras.emplace_back();
  return cameras;
}

// It holds for the whole of a path, so one camera may state it for all.
std::optional<bool> read_projection(const std::vector<VisSpecElement>& cameras) {
  std::optional<bool> orthographic;
  for (const VisSpecElement& camera : cameras) {
    const std::optional<bool> own = camera.either("projection", "perspective", "orthographic");
    if (own && orthographic && own != orthographic) camera.fail("the cameras differ in projection");
    if (own) orthographic = own;
  }
  for (const VisSpecElement& camera : cameras) {
    if (camera.text("view_height") && orthographic != true) {
      camera.fail("only an orthographic camera has a \"view_height\"",
                  "add projection=\"orthographic\", or use \"fov\"");
    }
  }
  return orthographic;
}

void read_viewing(const VisSpecElement& viewing, VisSpec& spec) {
  if (const VisSpecElement lighting = viewing.child("lighting")) {
    spec.lighting = read_lighting(lighting);
  }
  spec.has_viewing_parameters = static_cast<bool>(viewing);
  const VisSpecElement viewport = viewing.child("viewport_transform");
  spec.width = viewport.whole_number("width", {1, Image::max_side}).value_or(spec.width);
  spec.height = viewport.whole_number("height", {1, Image::max_side}).value_or(spec.height);
  spec.background = viewport.triple("background", fraction).value_or(spec.background);
  spec.cameras = read_cameras(viewport.children("camera"));
  spec.orthographic = read_projection(viewport.children("camera"));
  spec.field = viewing.child("data_specific").text("field").value_or("");
}

OpacityInterval read_interval(const VisSpecElement& element) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::optional<double> from = element.number("from");
  const std::optional<double> to = element.number("to");
  const double opacity = element.number("opacity", fraction).value();
  const OpacityInterval interval = {from.value_or(-infinity), to.value_or(infinity), opacity,
                                    element.number("opacity_to", fraction).value_or(opacity)};
  if (interval.from >= interval.to) {
    element.fail("\"from\" must be less than \"to\"", "an interval holds \"from\" but not \"to\"");
  }
  if (interval.opacity_to != opacity && !(from && to)) {
    element.fail("an interval with \"opacity_to\" needs both \"from\" and \"to\"");
  }
  return interval;
}

void read_colors(const VisSpecElement& scheme, VisSpec& spec) {
  spec.color_map = scheme.choice("name", color_map_names()).value_or("");
  spec.reversed = scheme.either("reverse", "false", "true").value_or(false);
  for (const VisSpecElement& stop : scheme.children("stop")) {
    spec.colors.push_back({stop.number("value").value(), stop.triple("rgb", fraction).value()});
  }
  std::stable_sort(spec.colors.begin(), spec.colors.end(),
                   [](const ColorStop& a, const ColorStop& b) { return a.value < b.value; });
  if (!spec.color_map.empty() && !spec.colors.empty()) {
    scheme.fail("<color_scheme> has both a name and stops", "keep one or the other");
  }
  if (spec.color_map.empty() && spec.reversed) scheme.fail("only a named scheme can be reversed");
}

void read_isosurfaces(const VisSpecElement& parent, VisSpec& spec) {
  std::vector<ShadedSurface>& surfaces = spec.isosurfaces;
  for (const VisSpecElement& surface : parent.children("isosurface")) {
    if (surfaces.size() == max_isosurfaces) {
      surface.fail(fmt::format("there are more than {} <isosurface>", max_isosurfaces));
    }
    if (spec.maximum) surface.fail("a projection of the maximum cannot show an isosurface");
    if (spec.nearest == true) surface.fail("an isosurface needs linear interpolation");
    surfaces.push_back({surface.number("value").value(),
                        surface.triple("rgb", fraction).value_or(distinct_color(surfaces.size())),
                        surface.number("opacity", fraction).value_or(1)});
  }
}

PathStyle read_path_style(const VisSpecElement& element) {
  const PathStyle usual;
  return {element.length("radius"), element.triple("rgb", fraction).value_or(usual.rgb),
          element.choice("color_scheme", color_map_names()).value_or(usual.color_map)};
}

void read_raycasting(const VisSpecElement& raycasting, VisSpec& spec) {
  spec.step = raycasting.number("step", {0.01, 100});
  spec.maximum = raycasting.either("mode", "composite", "maximum").value_or(false);
  spec.nearest = raycasting.either("interpolation", "linear", "nearest");
  const VisSpecElement scale = raycasting.child("scale");
  spec.scale_min = scale.number("min");
  spec.scale_max = scale.number("max");
  if (spec.scale_min && spec.scale_max && *spec.scale_min >= *spec.scale_max) {
    scale.fail("\"min\" must be less than \"max\"");
  }
  read_colors(raycasting.child("color_scheme"), spec);
  for (const VisSpecElement& interval : raycasting.children("interval_range")) {
    spec.intervals.push_back(read_interval(interval));
  }
  for (const VisSpecElement& clip : raycasting.children("clip", max_clips)) {
    spec.clips.push_back({clip.triple("point").value(), clip.direction("normal").value()});
  }
  read_isosurfaces(raycasting, spec);
  if (const VisSpecElement paths = raycasting.child("paths")) spec.paths = read_path_style(paths);
}

}  // namespace

std::shared_ptr<const VisSpec> VisSpec::parse(std::string_view xml, const std::string& name,
                                              std::int64_t orbit_frames) {
  if (xml.size() > max_bytes) {
    throw Error(ErrorKind::data, fmt::format("\"{}\" is too large to be a visSpec", name),
                fmt::format("a visSpec is an XML file of at most {} MiB", max_bytes >> 20));
  }
  auto spec = std::make_shared<VisSpec>();
  spec->name = name;
  spec->xml = xml;
  spec->orbit_frames = orbit_frames;
  pugi::xml_document document;
  const VisSpecElement root = VisSpecElement::load(document, xml, name);
  read_viewing(root.child("viewing_parameters"), *spec);
  read_raycasting(root.child("raycasting"), *spec);
  read_isosurfaces(root, *spec);
  if (orbit_frames > 0 && spec->cameras.size() > 1) {
    throw Error(ErrorKind::query, fmt::format("\"{}\" has a camera path, so it cannot orbit", name),
                "leave out the orbit, or keep only one camera");
  }
  return spec;
}

std::string VisSpec::describe(std::int64_t /*part*/) const { return "visSpec " + name; }

std::string VisSpec::encode() const {
  ByteWriter out(vis_spec_version);
  out.put_text(name);
  out.put_text(xml);
  out.put(orbit_frames);
  return out.finish();
}

std::shared_ptr<const VisSpec> VisSpec::decode(std::string_view bytes) {
  ByteReader in(bytes, handle_name, vis_spec_version);
  const std::string name(in.get_text());
  const std::string_view xml = in.get_text();
  const auto orbit_frames = in.get<std::int64_t>();
  in.finish();
  return parse(xml, name, orbit_frames);
}

}  // namespace codims
