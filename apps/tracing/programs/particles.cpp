#include "apps/tracing/programs/particles.hpp"

#include <fmt/core.h>
#include <tbb/parallel_sort.h>

#include <codims/dataset.hpp>
#include <codims/notes.hpp>
#include <numeric>

#include "apps/tracing/field/vectors.hpp"
#include "apps/tracing/programs/column_names.hpp"
#include "apps/tracing/programs/programs.hpp"
#include "apps/tracing/seeds/releases.hpp"

// The input of a bound node has the columns of the node. Its ids or times are a constant where the
// source has none, which the options "numbered" and "timed" then say.
namespace codims::tracing {
namespace {

enum SeedColumn : std::uint8_t { seed_id, seed_time, seed_point };

// The file that the seeds come from, if there is just one.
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

const PlanColumn* take_release_time(const Plan& source, ColumnFinder& finder, Runtime& runtime) {
  const PlanColumn* time = finder.take_time();
  if (time != nullptr && is_timeless(find_origin(source, time->id, runtime.registry()), runtime)) {
    time = finder.take_time();
  }
  if (time == nullptr || !is_temperature(*time, source)) return time;
  runtime.warn(
      fmt::format("the column \"{}\" of {} is not taken for the time; name it time if it is",
                  time->name, source_of(source)));
  finder.give_back(*time);
  return nullptr;
}

Expr in_plane(const PlanColumn& x, const PlanColumn& y, const ColumnFinder& finder,
              Planner& planner) {
  Notes::of(planner.runtime()).add("the seeds have no z, so it was taken to be 0");
  return planner.bind_scalar("vec3", {finder.as_real(x), finder.as_real(y), Expr::constant(0.0)});
}

struct SeedColumns {
  const PlanColumn* id = nullptr;
  const PlanColumn* time = nullptr;
  Expr point;
  std::vector<const PlanColumn*> others = {};
};

// Without a header, a table is x, y, z, after an id if there are four columns.
std::optional<SeedColumns> columns_by_position(const Plan& source, const ColumnFinder& finder,
                                               Planner& planner) {
  const std::vector<const PlanColumn*> all = finder.rest();
  const auto unnamed = [](const PlanColumn* column) { return column->name.starts_with("column"); };
  if (all.size() < source.columns.size() || !std::all_of(all.begin(), all.end(), unnamed)) {
    return std::nullopt;
  }
  if (all.size() == 2) return SeedColumns{.point = in_plane(*all[0], *all[1], finder, planner)};
  if (all.size() == 3) return SeedColumns{.point = finder.as_vector(all)};
  if (all.size() == 4 && all[0]->type == Type::integer) {
    Notes::of(planner.runtime())
        .add(fmt::format("{} has no header, and was read as id, x, y, z", source_of(source)));
    return SeedColumns{.id = all[0], .point = finder.as_vector(std::span(all).subspan(1))};
  }
  throw Error(
      ErrorKind::data,
      fmt::format("{} has no header to say what its {} columns are", source_of(source), all.size()),
      "add a first line that names them, such as part_id,x,y,z or x,y,z,time");
}

SeedColumns find_columns(const Plan& source, Planner& planner) {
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
    // With any column left over, z may be there under a name that is not known.
    const PlanColumn* x = finder.take({"x"});
    const PlanColumn* y = finder.take({"y"});
    if (x == nullptr || y == nullptr || !finder.rest().empty()) {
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

void bind_particles(Plan& node, Planner& planner) {
  Plan& source = node.inputs[0];
  Options& options = node.call.options;
  SeedColumns found = find_columns(source, planner);
  if (options.has("t0") && !std::isfinite(options["t0"].real())) {
    throw Error(ErrorKind::query, "t0 must be a finite number");
  }
  if (options.has("t0") && found.time != nullptr) {
    planner.runtime().warn(fmt::format("t0 applies only where the column \"{}\" of {} is empty",
                                       found.time->name, source_of(source)));
  }
  options.set("numbered", found.id != nullptr);
  options.set("timed", found.time != nullptr);

  // Ids that are not integers are read as reals, so that a fraction is refused and not cut off.
  Expr id = found.id != nullptr ? Expr::reference(*found.id) : Expr::constant(false);
  if (found.id != nullptr && id.type != Type::integer) id = planner.convert(id, Type::real);
  const Expr time = found.time != nullptr
                        ? planner.convert(Expr::reference(*found.time), Type::real)
                        : Expr::constant(false);
  Outputs outputs{{"part_id", id}, {"time_instant", time}, {"point", found.point}};
  add_columns(node, planner,
              {{"part_id", Type::integer}, {"time_instant", Type::real}, {"point", Type::vec3}});
  for (const PlanColumn* column : found.others) {
    outputs.emplace_back(column->name, Expr::reference(*column));
    node.columns.push_back(planner.new_column(*column));
  }
  node.estimated_rows = source.estimated_rows * static_cast<double>(release_count(options));
  source = project(std::move(source), outputs, planner);
}

class SeedChecker {
 public:
  explicit SeedChecker(const Plan& node) : source_(source_of(node)) {}

  Column ids(const Column& given) const {
    Column whole = given.type() == Type::integer ? given : Column(Type::integer, given.size());
    for (std::size_t row = 0; row < given.size(); ++row) {
      if (given.is_null(row)) refuse(row, "has no id");
      if (given.type() == Type::integer) continue;
      const double id = given.values<double>()[row];
      if (id != std::trunc(id) || std::abs(id) > 0x1p53) {
        refuse(row, fmt::format("has the id {}, which is not a whole number", id));
      }
      whole.writable<std::int64_t>()[row] = static_cast<std::int64_t>(id);
    }
    check_distinct(whole.values<std::int64_t>());
    return whole;
  }

  Column times(const Column& given, const Value& t0) const {
    Column filled(Type::real, given.size());
    const std::span<double> out = filled.writable<double>();
    for (std::size_t row = 0; row < given.size(); ++row) {
      if (given.is_null(row) && t0.is_null()) refuse(row, "has no time");
      out[row] = given.is_null(row) ? t0.real() : given.values<double>()[row];
      if (!std::isfinite(out[row])) refuse(row, "has a time that is not finite");
    }
    return filled;
  }

  void check_points(const Column& given) const {
    const std::span<const Vec3> points = given.values<Vec3>();
    for (std::size_t row = 0; row < points.size(); ++row) {
      if (given.is_null(row)) refuse(row, "lacks a coordinate");
      if (!is_finite(points[row])) refuse(row, "has a coordinate that is not finite");
    }
  }

 private:
  [[noreturn]] void refuse(std::size_t row, std::string_view fault) const {
    throw Error(ErrorKind::data, fmt::format("row {} of {} {}", row + 1, source_, fault),
                "rows count from 1, after any header");
  }

  void check_distinct(std::span<const std::int64_t> ids) const {
    if (std::adjacent_find(ids.begin(), ids.end(), std::greater_equal()) == ids.end()) return;
    std::vector<std::int64_t> sorted(ids.begin(), ids.end());
    tbb::parallel_sort(sorted);
    const auto twice = std::adjacent_find(sorted.begin(), sorted.end());
    if (twice == sorted.end()) return;
    const auto first = std::find(ids.begin(), ids.end(), *twice);
    throw Error(
        ErrorKind::data,
        fmt::format("rows {} and {} of {} both have the id {}", first - ids.begin() + 1,
                    std::find(first + 1, ids.end(), *twice) - ids.begin() + 1, source_, *twice),
        "give each seed its own id, or leave out the column to have them numbered");
  }

  std::string source_;
};

// A cast that fails on a cell of text knows nothing of its file.
Batch collect_seeds(const Plan& node, Split& input, Runtime& runtime) {
  try {
    return runtime.collect(input, node.inputs[0].schema());
  } catch (const Error& error) {
    if (!std::string_view(error.what()).starts_with("cannot cast")) throw;
    throw Error(ErrorKind::data, fmt::format("in {}: {}", source_of(node), error.what()),
                "a seed's id, time and coordinates must be numbers");
  }
}

Batch read_particles(const Plan& node, Split& input, Runtime& runtime) {
  const Options& options = node.call.options;
  Batch seeds = collect_seeds(node, input, runtime);
  const SeedChecker checker(node);
  checker.check_points(seeds[seed_point]);
  if (options["numbered"].boolean()) {
    seeds.columns[seed_id] = checker.ids(seeds[seed_id]);
  } else {
    seeds.columns[seed_id] = Column(Type::integer, seeds.rows);
    const std::span<std::int64_t> ids = seeds.columns[seed_id].writable<std::int64_t>();
    std::iota(ids.begin(), ids.end(), 0);
  }
  if (options["timed"].boolean()) {
    seeds.columns[seed_time] = checker.times(seeds[seed_time], options["t0"]);
  } else {
    const Value time = options.has("t0") ? options["t0"] : Value(0.0);
    seeds.columns[seed_time] = Column::repeat(Type::real, time, seeds.rows);
  }
  return repeat_releases(seeds, options);
}

SplitPtr open_particles(const Plan& node, std::vector<SplitPtr> inputs, Runtime& runtime) {
  return split_later([&node, &runtime, input = std::shared_ptr<Split>(std::move(inputs[0]))] {
    return split_rows(read_particles(node, *input, runtime));
  });
}

}  // namespace

void release_by_default_at(Plan& relation, ColumnId column, double time, const Registry& registry) {
  const Origin origin = find_origin(relation, column, registry);
  // The table is a part of `relation`, which is ours to change.
  if (has_no_time(origin)) const_cast<Plan*>(origin.table)->call.options.set("t0", time);
}

void add_particles(Registry& registry) {
  registry.add(TableProgram{
      {.name = "particles",
       .options = {{"seeds", {}, Option::required, Option::table},
                   {"t0", Type::real},
                   {"releases", Type::integer},
                   {"release_every", Type::real}},
       .traits = {.division = Division::whole,
                  .summary = "Seeds from a file or a query, as part_id, time_instant and point."}},
      bind_particles,
      open_particles});
}

}  // namespace codims::tracing
