#include "apps/rendering/vis_spec_element.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <codims/error.hpp>
#include <codims/text.hpp>

namespace codims {
namespace {

struct ElementRule {
  std::string name;
  std::string parent;
  std::vector<std::string> attributes = {};
  std::size_t required = 0;  // this many of the attributes, from the first
};

const std::vector<ElementRule>& rules() {
  static const std::vector<ElementRule> all = {
      {"visSpec", "", {"version"}},
      {"viewing_parameters", "visSpec"},
      {"lighting",
       "viewing_parameters",
       {"ambient", "diffuse", "specular", "shininess", "soft_gradient"}},
      {"light", "lighting", {"direction", "intensity"}, 1},
      {"viewport_transform", "viewing_parameters", {"width", "height", "background"}},
      {"camera",
       "viewport_transform",
       {"position", "look_at", "up", "fov", "frame", "projection", "view_height"}},
      {"data_specific", "viewing_parameters", {"field"}},
      {"raycasting", "visSpec", {"step", "mode", "interpolation"}},
      {"scale", "raycasting", {"min", "max"}},
      {"color_scheme", "raycasting", {"name", "reverse"}},
      {"stop", "color_scheme", {"value", "rgb"}, 2},
      {"interval_range", "raycasting", {"opacity", "from", "to", "opacity_to"}, 1},
      {"clip", "raycasting", {"point", "normal"}, 2},
      {"isosurface", "raycasting", {"value", "rgb", "opacity"}, 1},
      {"isosurface", "visSpec", {"value", "rgb", "opacity"}, 1},
      {"paths", "raycasting", {"radius", "rgb", "color_scheme"}},
  };
  return all;
}

// One for another parent if there is none for this one.
auto rule_for(std::string_view name, std::string_view parent) {
  auto found = rules().end();
  for (auto rule = rules().begin(); rule != rules().end(); ++rule) {
    if (same_name(rule->name, name) && (found == rules().end() || rule->parent == parent)) {
      found = rule;
    }
  }
  return found;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  while (!(text = trim(text)).empty()) {
    words.push_back(text.substr(0, text.find_first_of(separators)));
    text.remove_prefix(std::min(text.size(), words.back().size() + 1));
  }
  return words;
}

}  // namespace

VisSpecElement VisSpecElement::load(pugi::xml_document& document, std::string_view xml,
                                    std::string_view file) {
  const pugi::xml_parse_result result = document.load_buffer(xml.data(), xml.size());
  const VisSpecElement top(document, xml, file);
  if (!result) {
    top.fail_at(result.offset, "not well-formed XML: " + lower_case(result.description()), {});
  }
  // Another version may have other elements, and its number explains them best.
  const VisSpecElement root = top.child("visSpec");
  if (const auto version = root.text("version"); version && parse_real(*version) != 1.0) {
    root.fail(fmt::format("visSpec version \"{}\" is not known", *version),
              "this release reads version 1");
  }
  top.check_children("");
  return root;
}

void VisSpecElement::check_children(std::string_view name) const {
  std::vector<std::string> choices;
  for (const ElementRule& rule : rules()) {
    if (rule.parent == name) choices.push_back(rule.name);
  }
  for (const pugi::xml_node node : node_.children()) {
    if (node.type() != pugi::node_element) {
      fail(fmt::format("<{}> holds the text \"{:.40}\"", name, trim(node.value())),
           "values go in attributes, as in <scale min=\"0\" max=\"1\"/>");
    }
    const VisSpecElement element = with(node);
    const auto rule = rule_for(node.name(), name);
    if (name.empty() && (rule == rules().end() || !rule->parent.empty())) {
      element.fail(fmt::format("the outermost element is <{}>, not <visSpec>", node.name()));
    }
    if (rule == rules().end()) {
      element.fail(fmt::format("<{}> has no element named \"{}\"", name, node.name()),
                   choices.empty() ? "it holds no elements" : suggest(node.name(), choices));
    }
    if (rule->parent != name) {
      element.fail(fmt::format("<{}> cannot stand in <{}>", rule->name, name),
                   rule->parent.empty() ? "" : fmt::format("it belongs in <{}>", rule->parent));
    }
    element.check_attributes(rule->attributes, rule->required);
    element.check_children(rule->name);
  }
}

void VisSpecElement::check_attributes(const std::vector<std::string>& known,
                                      std::size_t required) const {
  std::vector<bool> seen(known.size());
  for (const pugi::xml_attribute attribute : node_.attributes()) {
    const std::string name = lower_case(attribute.name());
    if (name.starts_with("xmlns") || name.starts_with("xsi:")) continue;
    const std::size_t position = std::find(known.begin(), known.end(), name) - known.begin();
    if (position == known.size()) {
      fail(fmt::format("<{}> has no attribute named \"{}\"", node_.name(), attribute.name()),
           known.empty() ? "it takes no attributes" : suggest(name, known));
    }
    if (seen[position]) fail(fmt::format("<{}> has \"{}\" twice", node_.name(), name));
    seen[position] = true;
  }
  for (std::size_t i = 0; i < required; ++i) {
    if (!seen[i]) fail(fmt::format("<{}> needs the attribute \"{}\"", node_.name(), known[i]));
  }
}

std::vector<VisSpecElement> VisSpecElement::children(std::string_view name) const {
  std::vector<VisSpecElement> found;
  for (const pugi::xml_node node : node_.children()) {
    if (same_name(node.name(), name)) found.push_back(with(node));
  }
  return found;
}

std::vector<VisSpecElement> VisSpecElement::children(std::string_view name,
                                                     std::size_t most) const {
  std::vector<VisSpecElement> found = children(name);
  if (found.size() > most) found[most].fail(fmt::format("there are more than {} <{}>", most, name));
  return found;
}

VisSpecElement VisSpecElement::child(std::string_view name) const {
  const std::vector<VisSpecElement> found = children(name);
  if (found.size() > 1) found[1].fail(fmt::format("there is more than one <{}>", name));
  return found.empty() ? with({}) : found[0];
}

std::optional<std::string> VisSpecElement::text(std::string_view attribute) const {
  for (const pugi::xml_attribute candidate : node_.attributes()) {
    if (same_name(candidate.name(), attribute)) return std::string(trim(candidate.value()));
  }
  return std::nullopt;
}

std::optional<std::string> VisSpecElement::choice(std::string_view attribute,
                                                  const std::vector<std::string>& choices) const {
  const std::optional<std::string> word = text(attribute);
  if (!word) return std::nullopt;
  if (std::find(choices.begin(), choices.end(), lower_case(*word)) == choices.end()) {
    fail(fmt::format("{} of <{}> cannot be \"{:.60}\"", attribute, node_.name(), *word),
         suggest(*word, choices));
  }
  return lower_case(*word);
}

std::optional<bool> VisSpecElement::either(std::string_view attribute, const char* no,
                                           const char* yes) const {
  const std::optional<std::string> word = choice(attribute, {no, yes});
  return word ? std::optional(*word == yes) : std::nullopt;
}

double VisSpecElement::parse(std::string_view attribute, std::string_view word, Limits limits,
                             std::string_view expected) const {
  const std::optional<double> value = parse_real(word);
  if (value && *value >= limits.min && *value <= limits.max) return *value;
  if (limits.max == Limits{}.max) reject(attribute, expected);
  reject(attribute, fmt::format("{} from {} to {}", expected, limits.min, limits.max));
}

std::optional<double> VisSpecElement::number(std::string_view attribute, Limits limits) const {
  const std::optional<std::string> word = text(attribute);
  if (!word) return std::nullopt;
  return parse(attribute, *word, limits, "a number");
}

std::optional<std::int64_t> VisSpecElement::whole_number(std::string_view attribute,
                                                         Limits limits) const {
  const std::optional<double> value = number(attribute, limits);
  if (!value) return std::nullopt;
  if (*value != std::floor(*value)) reject(attribute, "a whole number");
  return static_cast<std::int64_t>(*value);
}

std::optional<Vec3> VisSpecElement::triple(std::string_view attribute, Limits limits) const {
  const std::optional<std::string> all = text(attribute);
  if (!all) return std::nullopt;
  // Commas separate all of the numbers or none, so a decimal comma is never taken for one.
  const auto words = split(*all, all->find_first_of(",;") == std::string::npos ? " \t" : ",;");
  if (words.size() != 3) reject(attribute, "three numbers");
  const auto at = [&](std::size_t i) {
    return parse(attribute, words[i], limits, "three numbers");
  };
  return Vec3{at(0), at(1), at(2)};
}

std::optional<double> VisSpecElement::length(std::string_view attribute) const {
  const std::optional<double> value = number(attribute);
  if (value && *value <= 0) reject(attribute, "more than 0");
  return value;
}

std::optional<Vec3> VisSpecElement::direction(std::string_view attribute) const {
  const std::optional<Vec3> value = triple(attribute);
  if (value == Vec3{0, 0, 0}) reject(attribute, "a direction");
  return value;
}

void VisSpecElement::reject(std::string_view attribute, std::string_view expected) const {
  const std::string given = text(attribute).value_or("");
  fail(fmt::format("{} of <{}> must be {}, not \"{:.60}\"", attribute, node_.name(), expected,
                   given),
       given.find(',') == std::string::npos ? "" : "write decimals with a point, as in 0.5");
}

void VisSpecElement::fail(const std::string& cause, const std::string& hint) const {
  fail_at(node_.offset_debug(), cause, hint);
}

void VisSpecElement::fail_at(std::ptrdiff_t offset, const std::string& cause,
                             const std::string& hint) const {
  const std::string_view before = xml_.substr(0, std::max<std::ptrdiff_t>(offset, 0));
  const auto line = 1 + std::count(before.begin(), before.end(), '\n');
  throw Error(ErrorKind::data, fmt::format("\"{}\", line {}: {}", file_, line, cause), hint);
}

}  // namespace codims
