#include "apps/tracing/programs/column_names.hpp"

#include <fmt/core.h>

#include <array>
#include <cctype>
#include <codims/text.hpp>

namespace codims::tracing {
namespace {

std::string plain_name(std::string_view name) {
  // "Points[0]" has an index where "x [m]" has a unit.
  const std::size_t bracket = name.find_first_of("[(");
  if (bracket != std::string_view::npos && bracket > 0 && bracket + 1 < name.size() &&
      std::isdigit(static_cast<unsigned char>(name[bracket + 1])) == 0) {
    name = name.substr(0, bracket);
  }
  std::string key = lower_case(name);
  std::erase_if(key, [](unsigned char c) { return std::isalnum(c) == 0; });
  return key;
}

// As in x_mm, "x in m" or u/m/s.
std::string_view without_unit(std::string_view name) {
  constexpr std::array units{"m",  "mm", "cm", "um", "\u00b5m", "nm",
                             "km", "ft", "in", "s",  "ms",      "sec"};
  const std::size_t cut = name.find_last_of("_/ ");
  if (cut == std::string_view::npos || cut == 0) return name;
  const bool is_unit = std::find(units.begin(), units.end(), name.substr(cut + 1)) != units.end();
  return is_unit ? without_unit(name.substr(0, cut)) : name;
}

}  // namespace

ColumnFinder::ColumnFinder(const Plan& relation, Planner& planner)
    : relation_(relation), planner_(planner), taken_(relation.columns.size()) {
  for (const PlanColumn& column : relation.columns) {
    keys_.push_back(plain_name(column.name));
    unitless_keys_.push_back(plain_name(without_unit(column.name)));
  }
}

std::optional<std::size_t> ColumnFinder::find(std::string_view name) const {
  const bool is_exact = std::find(keys_.begin(), keys_.end(), name) != keys_.end();
  const std::vector<std::string>& keys = is_exact ? keys_ : unitless_keys_;
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (taken_[i] || keys[i] != name) continue;
    if (found) {
      throw Error(ErrorKind::data,
                  fmt::format("the columns \"{}\" and \"{}\" seem to mean the same",
                              relation_.columns[*found].name, relation_.columns[i].name),
                  "rename one of them, or leave it out with a query");
    }
    found = i;
  }
  return found;
}

const PlanColumn* ColumnFinder::claim(std::size_t position) {
  taken_[position] = true;
  return &relation_.columns[position];
}

const PlanColumn* ColumnFinder::take(Names names) {
  for (const std::string_view name : names) {
    if (const std::optional<std::size_t> position = find(name)) return claim(*position);
  }
  return nullptr;
}

std::optional<Expr> ColumnFinder::take_components(const std::array<std::string, 3>& names) {
  const std::array positions{find(names[0]), find(names[1]), find(names[2])};
  if (!positions[0] || !positions[1] || !positions[2]) return std::nullopt;
  return as_vector(std::array{claim(*positions[0]), claim(*positions[1]), claim(*positions[2])});
}

std::optional<Expr> ColumnFinder::take_vector(Names stems) {
  for (const std::string_view name : stems) {
    const std::optional<std::size_t> whole = find(name);
    if (whole && relation_.columns[*whole].type == Type::vec3) {
      return Expr::reference(*claim(*whole));
    }
    const std::string stem(name);
    if (auto found = take_components({stem + "x", stem + "y", stem + "z"})) return found;
    if (auto found = take_components({"x" + stem, "y" + stem, "z" + stem})) return found;
    if (stem.size() < 2 && stem != "u") continue;
    if (auto found = take_components({stem + "0", stem + "1", stem + "2"})) return found;
  }
  return std::nullopt;
}

std::optional<Expr> ColumnFinder::take_point() {
  if (auto found = take_vector({"point", "", "points", "position", "pos", "coordinate",
                                "coordinates", "coord", "coords", "seed", "p", "0"})) {
    return found;
  }
  return take_components({"x1", "x2", "x3"});
}

std::optional<Expr> ColumnFinder::take_velocity() {
  if (auto found = take_vector({"velocity", "vel", "u", "v"})) return found;
  return take_components({"u", "v", "w"});
}

const PlanColumn* ColumnFinder::take_time() {
  return take({"timeinstant", "releasetime", "trelease", "starttime", "tstart", "injectiontime",
               "seedtime", "t0", "time", "t"});
}

std::vector<const PlanColumn*> ColumnFinder::rest() const {
  std::vector<const PlanColumn*> columns;
  for (std::size_t i = 0; i < taken_.size(); ++i) {
    if (!taken_[i]) columns.push_back(&relation_.columns[i]);
  }
  return columns;
}

std::string ColumnFinder::list() const {
  std::string names;
  for (const PlanColumn& column : relation_.columns) {
    names += (names.empty() ? "" : ", ") + column.name;
  }
  return names;
}

Expr ColumnFinder::as_real(const PlanColumn& column) const {
  return planner_.convert(Expr::reference(column), Type::real);
}

Expr ColumnFinder::as_vector(std::span<const PlanColumn* const> components) const {
  return planner_.bind_scalar(
      "vec3", {as_real(*components[0]), as_real(*components[1]), as_real(*components[2])});
}

}  // namespace codims::tracing
