#include "apps/tracing/programs/flow_source.hpp"
#include "apps/tracing/programs/particles.hpp"
#include "apps/tracing/programs/programs.hpp"
#include "apps/tracing/programs/step_options.hpp"
#include "apps/tracing/programs/trace_node.hpp"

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

void bind_trace(Plan& node, Planner& planner) {
  const std::shared_ptr<const Dataset> dataset = bind_velocity(node, planner);
  Options& options = node.call.options;
  choose_steps(options, *dataset);
  const Course course = course_of(options);
  options.set("seeds", 0);
  options.set("ends", options["ends"] == Value(true));
  options.set("from_step", 0);
  options.set("to_step", course.last_step);

  std::vector<std::pair<std::string, Plan>> source;
  source.emplace_back("seeds", std::move(node.inputs[0]));
  Plan seeds = planner.bind_table("particles", {{"t0", options["t0"]}}, std::move(source));
  const Timeline timeline(dataset->times());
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
  if (options["ends"].boolean() || (timeline.steady() && course.last_step <= longest_window)) {
    node.wave_columns = {node.columns[part_id_column].id};
  }
  estimate_rows(node);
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
                   {"ends", Type::boolean}},
       .traits = {.cost_per_row_ns = 30,
                  .summary = "The paths of particles through a flow: part_id, step, time, point "
                             "and, on each particle's last row, status."}},
      bind_trace,
      {},
      make_tracer,
      push_condition});
}

}  // namespace codims::tracing
