#include "apps/tracing/programs/seed_columns.hpp"

#include <fmt/format.h>

#include <codims/dataset.hpp>
#include <codims/notes.hpp>
#include <codims/text.hpp>

#include "apps/tracing/programs/column_names.hpp"
#include "apps/tracing/programs/programs.hpp"

namespace codims::tracing {
namespace {

// A file of one snapshot, such as a surface, is at time 0 only for want of another.
bool is_timeless(const Origin& origin, Runtime& runtime) {
  return has_no_time(origin) ||
         (comes_from(origin, "points", "time_instant") &&
          runtime.open_dataset(origin.table->call.options["path"].text())->times().size() == 1);
}

// Solvers call the temperature T. It is the time only beside X, Y and Z.
bool is_temperature(const PlanColumn& column, const Plan& source) {
  const auto is_capital = [](const PlanColumn& other, char letter) {
    return other.name.starts_with(letter) &&
           (other.name.size() == 1 || std::isalpha(static_cast<unsigned char>(other.name[1])) == 0);
  };
  const bool in_capitals =
      std::any_of(source.columns.begin(), source.columns.end(),
                  [&](const PlanColumn& other) { return is_capital(other, 'X'); });
  return is_capital(column, 'T') && column.name != "T0" && !in_capitals;
}

bool hints_at_time(const PlanColumn* column) {
  const std::string name = lower_case(column->name);
  constexpr std::array hints{"time", "release", "start", "inject"};
  return column->type.is_number() && std::any_of(hints.begin(), hints.end(), [&](const char* hint) {
           return name.find(hint) != std::string::npos;
         });
}

const PlanColumn* take_release_time(const Plan& source, ColumnFinder& finder, Runtime& runtime) {
  const PlanColumn* time = finder.take_time();
  if (time != nullptr && is_timeless(find_origin(source, time->id, runtime.registry()), runtime)) {
    time = finder.take_time();
  }
  if (time != nullptr) {
    if (!is_temperature(*time, source)) return time;
    finder.give_back(*time);
  } else {
    const std::vector<const PlanColumn*> rest = finder.rest();
    const auto likely = std::find_if(rest.begin(), rest.end(), hints_at_time);
    if (likely == rest.end()) return nullptr;
    time = *likely;
  }
  runtime.warn(
      fmt::format("the column \"{}\" of {} is not taken for the time; name it time if it is",
                  time->name, source_of(source)));
  return nullptr;
}

Expr in_plane(const PlanColumn& x, const PlanColumn& y, const ColumnFinder& finder,
              Planner& planner) {
  Notes::of(planner.runtime()).add("the seeds have no z, so it was taken to be 0");
  return planner.bind_scalar("vec3", {finder.as_real(x), finder.as_real(y), Expr::constant(0.0)});
}

// What read_csv, pandas, R and MATLAB call a column that nobody has named.
bool is_unnamed(const PlanColumn* column) {
  const std::string name = lower_case(column->name);
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  constexpr std::array stems{"column", "", "unnamed: ", "v", "var"};
  return digits < name.size() &&
         std::find(stems.begin(), stems.end(), name.substr(0, digits)) != stems.end();
}

// Names from a comment, which have the plain name too, may be only a remark with as many words.
bool are_words_of_a_remark(const std::vector<const PlanColumn*>& columns) {
  std::string edges;
  for (const PlanColumn* column : columns) {
    const std::string name = lower_case(column->name);
    const bool is_a_name = name.size() == 1 || name == "id" || name == "time";
    if (!column->alias.starts_with("column") || is_a_name) return false;
    edges += {name.front(), name.back()};
  }
  // As in xpos and ypos.
  return edges.find('x') == std::string::npos || edges.find('y') == std::string::npos;
}

// Without a header, a table is x, y, z, after an id if there are four columns.
std::optional<SeedColumns> columns_by_position(const Plan& source, const ColumnFinder& finder,
                                               Planner& planner) {
  const std::vector<const PlanColumn*> all = finder.rest();
  if (!std::all_of(all.begin(), all.end(), is_unnamed) && !are_words_of_a_remark(all))
    return std::nullopt;
  if (all.size() < 2 || all.size() > 4) refuse_unnamed_columns(source, all.size());
  if (all.size() == 2) return SeedColumns{.point = in_plane(*all[0], *all[1], finder, planner)};
  if (all.size() == 4 || !is_unnamed(all[0])) {
    Notes::of(planner.runtime())
        .add(fmt::format("{} has no header, and was read as {}x, y, z", source_of(source),
                         all.size() == 4 ? "id, " : ""));
  }
  if (all.size() == 3) return SeedColumns{.point = finder.as_vector(all)};
  return SeedColumns{.id = all[0],
                     .point = finder.as_vector(std::span(all).subspan(1)),
                     .id_is_a_guess = all[0]->type == Type::real};
}

}  // namespace

SeedColumns find_seed_columns(const Plan& source, Planner& planner) {
  ColumnFinder finder(source, planner);
  std::optional<Expr> point = finder.take_point();
  if (!point) {
    if (std::optional<SeedColumns> columns = columns_by_position(source, finder, planner))
      return *columns;
  }
  SeedColumns columns;
  columns.id = finder.take({"partid", "particleid", "seedid", "id", "particle", "pid"});
  columns.time = take_release_time(source, finder, planner.runtime());
  if (!point) {
    // With any column of numbers left over, z may be there under a name that is not known.
    const PlanColumn* x = finder.take({"x"});
    const PlanColumn* y = finder.take({"y"});
    const std::vector<const PlanColumn*> rest = finder.rest();
    const auto is_number = [](const PlanColumn* column) { return column->type.is_number(); };
    if (x == nullptr || y == nullptr || std::any_of(rest.begin(), rest.end(), is_number)) {
      throw Error(ErrorKind::data,
                  fmt::format("cannot find the columns x, y and z in {}", source_of(source)),
                  "the columns are: " + finder.list());
    }
    point = in_plane(*x, *y, finder, planner);
  }
  columns.point = std::move(*point);
  columns.others = finder.rest();
  return columns;
}

std::string source_of(const Plan& relation) {
  if (relation.inputs.size() == 1) return source_of(relation.inputs[0]);
  const Options& options = relation.call.options;
  const bool is_file = options["path"].type() == Type::text;
  return is_file ? fmt::format("\"{}\"", options["path"].text()) : "the seeds";
}

bool has_no_time(const Origin& origin) {
  return comes_from(origin, "particles", "time_instant") &&
         !origin.table->call.options["timed"].boolean() && !origin.table->call.options.has("t0");
}

void refuse_unnamed_columns(const Plan& source, std::size_t count) {
  throw Error(
      ErrorKind::data,
      fmt::format("{} has no header to say what its {} columns are", source_of(source), count),
      "add a first line that names them, such as part_id,x,y,z or x,y,z,time");
}

}  // namespace codims::tracing
