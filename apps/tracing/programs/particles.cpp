#include "apps/tracing/programs/particles.hpp"

#include <fmt/core.h>
#include <tbb/parallel_sort.h>

#include <codims/text.hpp>
#include <numeric>

#include "apps/tracing/field/vectors.hpp"
#include "apps/tracing/programs/programs.hpp"
#include "apps/tracing/programs/seed_columns.hpp"
#include "apps/tracing/seeds/releases.hpp"

// The input of a bound node has the columns of the node. Its ids or times are a constant where the
// source has none, which the options "numbered" and "timed" then say.
namespace codims::tracing {
namespace {

enum SeedColumn : std::uint8_t { seed_id, seed_time, seed_point };

void bind_particles(Plan& node, Planner& planner) {
  Plan& source = node.inputs[0];
  Options& options = node.call.options;
  SeedColumns found = find_seed_columns(source, planner);
  if (options.has("t0") && !std::isfinite(options["t0"].real())) {
    throw Error(ErrorKind::query, "t0 must be a finite number");
  }
  if (options.has("t0") && found.time != nullptr) {
    planner.runtime().warn(fmt::format("t0 applies only where the column \"{}\" of {} is empty",
                                       found.time->name, source_of(source)));
  }
  options.set("numbered", found.id != nullptr);
  options.set("id_is_a_guess", found.id_is_a_guess);
  options.set("timed", found.time != nullptr);

  // Ids keep their type, so that a fraction is refused and not cut off.
  Expr id = found.id != nullptr ? Expr::reference(*found.id) : Expr::constant(false);
  if (found.id != nullptr && id.type != Type::integer && id.type != Type::text) {
    id = planner.convert(id, Type::real);
  }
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

std::optional<std::int64_t> whole_number(std::string_view text) {
  if (const std::optional<std::int64_t> integer = parse_integer(text)) return integer;
  const std::optional<double> real = parse_real(text);
  if (!real || *real != std::trunc(*real) || std::abs(*real) > 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(*real);
}

bool are_names(const Column& ids) {
  if (ids.type() != Type::text || ids.size() == 0) return false;
  const std::span<const std::string_view> texts = ids.values<std::string_view>();
  return std::none_of(texts.begin(), texts.end(),
                      [](std::string_view text) { return parse_real(text).has_value(); });
}

// From 0 or from 1. NumPy writes such a column as reals.
bool counts_rows(const Column& ids) {
  const std::span<const double> values = ids.values<double>();
  return values.size() > 1 && (values[0] == 0 || values[0] == 1) &&
         std::adjacent_find(values.begin(), values.end(),
                            [](double a, double b) { return b != a + 1; }) == values.end();
}

class SeedChecker {
 public:
  explicit SeedChecker(const Plan& node) : source_(source_of(node)) {}

  Column ids(const Column& given) const {
    Column whole = given.type() == Type::integer ? given : Column(Type::integer, given.size());
    for (std::size_t row = 0; row < given.size(); ++row) {
      if (given.is_null(row)) refuse(row, "has no id");
      if (given.type() == Type::integer) continue;
      const std::string text = given.type() == Type::text
                                   ? std::string(given.values<std::string_view>()[row])
                                   : format_real(given.values<double>()[row]);
      const std::optional<std::int64_t> id = whole_number(text);
      if (!id) refuse(row, fmt::format("has the id {}, which is not a whole number", text));
      whole.writable<std::int64_t>()[row] = *id;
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
  if (options["id_is_a_guess"].boolean() && !counts_rows(seeds[seed_id])) {
    refuse_unnamed_columns(node, 4);
  }
  const bool named = are_names(seeds[seed_id]);
  if (named) {
    runtime.warn(fmt::format("the ids of {} are names, so part_id numbers its rows from 0",
                             source_of(node)));
  }
  if (options["numbered"].boolean() && !named) {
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
