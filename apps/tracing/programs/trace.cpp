#include <fmt/core.h>

#include <codims/notes.hpp>

#include "apps/tracing/programs/flow_source.hpp"
#include "apps/tracing/programs/particles.hpp"
#include "apps/tracing/programs/path_details.hpp"
#include "apps/tracing/programs/programs.hpp"
#include "apps/tracing/programs/step_options.hpp"
#include "apps/tracing/programs/time_view.hpp"
#include "apps/tracing/programs/trace_node.hpp"
#include "apps/tracing/seeds/releases.hpp"

namespace codims::tracing {
namespace {

void estimate_rows(Plan& node) {
  const Options& options = node.call.options;
  const auto bound = [&](std::string_view name) {
    return static_cast<double>(options[name].integer());
  };
  const double each = options["ends"].boolean() ? 1 : bound("to_step") - bound("from_step") + 1;
  node.count = options["to_step"].integer();
  node.estimated_rows = node.inputs[0].inputs[0].estimated_rows * std::max(each, 1.0);
}

void note_choices(const Options& given, const Options& chosen, const Timeline& timeline,
                  Runtime& runtime) {
  if (given.has("dt") && (given.has("steps") || given.has("until"))) return;
  const double dt = chosen["dt"].real();
  const std::string extent =
      timeline.steady() || given.has("steps")
          ? fmt::format("for up to {} steps, a duration of {:g}", chosen["steps"].integer(),
                        chosen["steps"].real() * std::abs(dt))
          : fmt::format("until time {:.12g}", timeline.finish(dt));
  Notes::of(runtime).add(fmt::format("traced with dt {} {}", dt, extent));
}

// Puts a filter on top of the node, which keeps each particle's last row too.
void keep_every(std::int64_t every, Plan& node, Planner& planner) {
  if (every < 1) {
    throw Error(ErrorKind::query, fmt::format("every must be 1 or more, but it is {}", every));
  }
  const Expr beat =
      planner.bind_scalar("%", {Expr::reference(node.columns[step_column]), Expr::constant(every)});
  const Expr goes_on =
      planner.bind_scalar("is null", {Expr::reference(node.columns[status_column])});
  Plan filter{.kind = Plan::Kind::join, .columns = node.columns};
  filter.expressions = {{.kind = Expr::Kind::any,
                         .type = Type::boolean,
                         .arguments = {planner.bind_scalar("=", {beat, Expr::constant(0)}),
                                       planner.bind_scalar("not", {goes_on})}}};
  filter.inputs.push_back(std::move(node));
  node = std::move(filter);
}

void bind_trace(Plan& node, Planner& planner) {
  Options& options = node.call.options;
  const Options given = options;
  const std::shared_ptr<const Dataset> dataset =
      bind_time(options, bind_velocity(node, planner), planner.runtime());
  choose_steps(options, *dataset);
  const Course course = course_of(options);
  options.set("seeds", 0);
  options.set("ends", options["ends"] == Value(true));
  options.set("from_step", 0);
  options.set("to_step", course.last_step);

  std::vector<std::pair<std::string, Plan>> source;
  source.emplace_back("seeds", std::move(node.inputs[0]));
  const Timeline timeline(dataset->times());
  note_choices(given, options, timeline, planner.runtime());
  Plan seeds =
      planner.bind_table("particles", release_options(options, timeline), std::move(source));
  release_by_default_at(seeds, seeds.columns[1].id, timeline.start(course.dt),
                        planner.runtime().registry());
  Outputs used;
  for (const PlanColumn& column : std::span(seeds.columns).first(seed_columns)) {
    used.emplace_back(column.name, Expr::reference(column));
  }
  node.inputs[0] = project(std::move(seeds), used, planner);

  add_columns(node, planner,
              {{"part_id", Type::integer},
               {"step", Type::integer},
               {"time", Type::real},
               {"point", Type::vec3},
               {"status", Type::text}});
  add_detail_columns(node, *dataset, planner);
  if (options["ends"].boolean() || (timeline.steady() && course.last_step <= longest_window)) {
    node.wave_columns = {node.columns[part_id_column].id};
  }
  estimate_rows(node);
  if (given.has("every")) keep_every(given["every"].integer(), node, planner);
}

// Whether a condition on the status alone fails on all but a particle's last row.
bool wants_only_ends(const Plan& node, const Expr& condition, Runtime& runtime) {
  const PlanColumn& status = node.columns[status_column];
  if (condition.columns_read() != std::vector{status.id}) return false;
  const Evaluator evaluate = runtime.compile(condition, std::span(&status, 1));
  return evaluate({{Column::repeat(Type::text, {}, 1)}, 1}).get(0) != Value(true);
}

// Narrows the node's range of steps by a comparison of the step with a constant.
bool narrow_steps(Plan& node, const Expr& condition) {
  if (condition.kind != Expr::Kind::call || condition.arguments.size() != 2) return false;
  const bool flipped = condition.arguments[0].kind == Expr::Kind::constant;
  const Expr& step = condition.arguments[flipped ? 1 : 0];
  const Expr& limit = condition.arguments[flipped ? 0 : 1];
  if (!step.is_column() || step.column != node.columns[step_column].id ||
      limit.kind != Expr::Kind::constant || limit.value.type() != Type::integer) {
    return false;
  }
  const std::string& name = condition.call.program;
  const bool strict = name == "<" || name == ">";
  if (!strict && name != "<=" && name != ">=" && name != "=") return false;

  Options& options = node.call.options;
  const std::int64_t from = options["from_step"].integer();
  const std::int64_t to = options["to_step"].integer();
  const std::int64_t value = std::clamp<std::int64_t>(limit.value.integer(), -1, INT64_MAX - 1);
  const bool is_lower_bound = (name[0] == '>') != flipped;
  const int margin = strict ? 1 : 0;
  if (name == "=" || is_lower_bound) options.set("from_step", std::max(from, value + margin));
  if (name == "=" || !is_lower_bound) options.set("to_step", std::min(to, value - margin));
  return true;
}

bool push_condition(Plan& node, const Expr& condition, Planner& planner) {
  if (wants_only_ends(node, condition, planner.runtime())) node.call.options.set("ends", true);
  const bool exact = narrow_steps(node, condition);
  estimate_rows(node);
  return exact;
}

}  // namespace

void add_trace(Registry& registry) {
  registry.add(TableProgram{
      {.name = "trace",
       .options = {flow_option(),
                   {"seeds", {}, Option::required, Option::table},
                   {"field", Type::text},
                   {"dt", Type::real},
                   {"steps", Type::integer},
                   {"t0", Type::real},
                   {"method", Type::text},
                   {"tolerance", Type::real},
                   {"sample", Type::text},
                   {"ends", Type::boolean},
                   {"every", Type::integer},
                   {"until", Type::real},
                   {"frozen", Type::real},
                   {"period", Type::real},
                   {"releases", Type::integer},
                   {"release_every", Type::real}},
       .traits = {.cost_per_row_ns = 30,
                  .summary = "The paths of particles through a flow: part_id, step, time, point "
                             "and, on each particle's last row, status."}},
      bind_trace,
      {},
      make_tracer,
      push_condition});
}

}  // namespace codims::tracing
