#include "apps/tracing/field/field_choice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <codims/error.hpp>
#include <codims/text.hpp>
#include <optional>
#include <set>

#include "apps/tracing/field/traced_cells.hpp"

namespace codims::tracing {
namespace {

// The likeliest first, in the form that bare_name gives.
constexpr std::array<std::string_view, 10> velocity_names{
    "velocity",     "u",    "vel", "v", "velocities", "velocityvector", "fluidvelocity",
    "flowvelocity", "wind", "flow"};

// In lower case, without punctuation or a unit in brackets. An index such as [i] is no unit.
std::string bare_name(std::string_view name) {
  std::size_t unit = name.find_first_of("[(");
  if (unit < name.size() && name.substr(unit).size() >= 3 && name[unit + 2] == ']' &&
      std::string_view("ijkxyz012").find(name[unit + 1]) != std::string_view::npos) {
    unit += 2;
  }
  std::string bare = lower_case(name.substr(0, unit));
  std::erase_if(bare, [](unsigned char c) { return std::isalnum(c) == 0; });
  return bare;
}

std::vector<std::string_view> listed_names(std::string_view text) {
  std::vector<std::string_view> names;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(',');
    names.push_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) break;
  }
  return names;
}

// 0 if there is no such field.
std::size_t components_of(const Dataset& dataset, std::string_view name) {
  std::size_t components = 0;
  for (const FieldInfo& field : dataset.fields()) {
    if (field.name == name) return field.components;
    if (same_name(field.name, name)) components = field.components;
  }
  return components;
}

FieldChoice whole_field(const FieldInfo& field) { return {field.name, {&field}}; }

FieldChoice from_scalars(const Dataset& dataset, std::span<const std::string_view> names) {
  if (names.size() > 3 || std::find(names.begin(), names.end(), "") != names.end()) {
    throw Error(ErrorKind::query,
                fmt::format("a velocity is one vector, or two or three scalars, not \"{}\"",
                            fmt::join(names, ",")));
  }
  FieldChoice choice;
  for (const std::string_view name : names) {
    const FieldInfo& part = *choice.parts.emplace_back(&dataset.choose_field(name, 1));
    choice.name += (choice.name.empty() ? "" : ",") + part.name;
    if (part.location != choice.parts[0]->location) {
      throw Error(ErrorKind::data,
                  fmt::format("of \"{}\" and \"{}\" in \"{}\", one is on points and one on cells",
                              choice.parts[0]->name, part.name, dataset.path()));
    }
  }
  return choice;
}

bool is_two_dimensional(const Geometry& geometry) {
  if (const auto* mesh = std::get_if<Mesh>(&geometry.shape)) return dimension_of(*mesh) == 2;
  return std::get<UniformGrid>(geometry.shape).size[2] == 1;
}

// Scalars whose bare names are these, of which a 2-D flow needs only two.
std::optional<FieldChoice> scalars_named(const Dataset& dataset,
                                         const std::array<std::string, 3>& bare) {
  std::vector<std::string_view> names;
  for (const std::string& wanted : bare) {
    const auto found =
        std::find_if(dataset.fields().begin(), dataset.fields().end(), [&](const FieldInfo& field) {
          return field.components == 1 && bare_name(field.name) == wanted;
        });
    if (found == dataset.fields().end()) break;
    names.push_back(found->name);
  }
  if (names.size() == 3 || (names.size() == 2 && is_two_dimensional(*dataset.geometry(0)))) {
    return from_scalars(dataset, names);
  }
  return std::nullopt;
}

// Such as vel_x, vel_y and vel_z, or X-Vel, or Vel0.
std::optional<FieldChoice> scalars_with_stem(const Dataset& dataset, const std::string& stem) {
  for (const std::string axes : {"xyz", "uvw", "ijk", "012", "123"}) {
    if (auto found = scalars_named(dataset, {stem + axes[0], stem + axes[1], stem + axes[2]})) {
      return found;
    }
    if (auto found = scalars_named(dataset, {axes[0] + stem, axes[1] + stem, axes[2] + stem})) {
      return found;
    }
  }
  return std::nullopt;
}

FieldChoice likeliest_velocity(const Dataset& dataset) {
  std::set<std::string> vectors;
  for (const FieldInfo& field : dataset.fields()) {
    const bool planar = field.components == 2 && is_two_dimensional(*dataset.geometry(0));
    if (field.components == 3 || planar) vectors.insert(field.name);
  }
  for (const std::string_view usual : velocity_names) {
    for (const std::string& name : vectors) {
      if (bare_name(name) == usual) return choose_velocity(dataset, name);
    }
  }
  // Ocean and atmosphere models write uo and ua, and PLUTO vx1.
  for (const std::string end : {"", "o", "a"}) {
    if (auto found = scalars_named(dataset, {"u" + end, "v" + end, "w" + end})) return *found;
  }
  if (auto found = scalars_named(dataset, {"vx1", "vx2", "vx3"})) return *found;
  for (const std::string_view usual : velocity_names) {
    if (auto found = scalars_with_stem(dataset, std::string(usual))) return *found;
  }
  if (vectors.size() == 1 && !vectors.begin()->empty()) {
    return choose_velocity(dataset, *vectors.begin());
  }
  if (vectors.size() > 1) {
    throw Error(ErrorKind::data,
                fmt::format("\"{}\" has several vectors, and none is named like a velocity",
                            dataset.path()),
                fmt::format("choose the field: {}", fmt::join(vectors, ", ")));
  }
  try {
    return whole_field(dataset.choose_field("", 3));
  } catch (const Error& error) {
    if (!vectors.empty() || dataset.fields().size() < 2) throw;
    throw Error(ErrorKind::data, error.what(),
                fmt::format("{}; scalars make a velocity as the field 'a,b,c'", error.hint()));
  }
}

FieldChoice velocity_named(const Dataset& dataset, std::string_view name) {
  const std::size_t components = components_of(dataset, name);
  if (components == 0) {
    if (const auto names = listed_names(name); names.size() > 1)
      return from_scalars(dataset, names);
    const std::string stem = bare_name(name);
    if (auto found = scalars_with_stem(dataset, stem); found && !stem.empty()) return *found;
  }
  return whole_field(dataset.choose_field(name, components == 2 ? 2 : 3));
}

}  // namespace

FieldChoice choose_velocity(const Dataset& dataset, std::string_view name) {
  FieldChoice choice = name.empty() ? likeliest_velocity(dataset) : velocity_named(dataset, name);
  choice.is_velocity = true;
  return choice;
}

std::vector<FieldChoice> choose_fields(const Dataset& dataset, std::string_view names) {
  std::vector<FieldChoice> choices;
  for (const std::string_view name : listed_names(names)) {
    const std::size_t components = components_of(dataset, name);
    if (components == 0 || components > 3) {
      std::set<std::string_view> others;
      for (const FieldInfo& field : dataset.fields()) {
        if (field.components <= 3) others.insert(field.name);
      }
      throw Error(ErrorKind::query,
                  fmt::format("\"{}\" has no scalar or vector named \"{}\"", dataset.path(), name),
                  fmt::format("it has: {}", fmt::join(others, ", ")));
    }
    choices.push_back(whole_field(dataset.choose_field(name, components)));
  }
  return choices;
}

}  // namespace codims::tracing
