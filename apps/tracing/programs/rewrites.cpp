#include <map>

#include "apps/tracing/programs/flow_source.hpp"
#include "apps/tracing/programs/particles.hpp"
#include "apps/tracing/programs/procedure_pattern.hpp"
#include "apps/tracing/programs/programs.hpp"
#include "apps/tracing/programs/trace_node.hpp"

namespace codims::tracing {
namespace {

// Particles learn which flow they are in only from a call to matches. `loop` is the nearest loop
// whose body holds the plan.
void release_at_flow_start(Plan& plan, Plan* loop, Planner& planner) {
  const Registry& registry = planner.runtime().registry();
  for (const Expr& call : plan.expressions) {
    if (!call.is_call_to("matches") || !call.call.options.has("flow") ||
        !call.arguments[2].is_column()) {
      continue;
    }
    const Value dt = planner.parameter("dt");
    const double start = Timeline(open_dataset(call.call.options, planner.runtime())->times())
                             .start(dt.type().is_number() ? dt.real() : 1);
    const ColumnId time = call.arguments[2].column;
    for (Plan& input : plan.inputs) {
      release_by_default_at(input, time, start, registry);
      const PlanColumn* state = input.find_column(time);
      if (loop == nullptr || input.kind != Plan::Kind::loop_input || state == nullptr ||
          state == input.columns.data()) {
        continue;
      }
      Plan& seeds = loop->inputs[0];
      release_by_default_at(seeds, seeds.columns[state - input.columns.data() - 1].id, start,
                            registry);
    }
  }
  for (Plan& input : plan.inputs) {
    const bool is_body = plan.kind == Plan::Kind::loop && &input == &plan.inputs[1];
    release_at_flow_start(input, is_body ? &plan : loop, planner);
  }
}

using Meanings = std::map<ColumnId, Expr>;

Expr substitute(Expr expression, const Meanings& meanings) {
  if (expression.is_column()) return meanings.at(expression.column);
  for (Expr& argument : expression.arguments) argument = substitute(std::move(argument), meanings);
  return expression;
}

Expr plus(const Expr& integer, std::int64_t amount, Planner& planner) {
  return amount == 0 ? integer : planner.bind_scalar("+", {integer, Expr::constant(amount)});
}

// A trace node over the loop's first rows, which carries the procedure's constant columns.
Plan trace_of(const Plan& loop, const Procedure& procedure, Planner& planner) {
  const auto first_value = [&](std::size_t state_column) {
    return Expr::reference(loop.inputs[0].columns[state_column - 1]);
  };
  Outputs seeds{{"part_id", first_value(procedure.id)},
                {"time_instant", first_value(procedure.time)},
                {"point", first_value(procedure.point)}};
  for (const std::size_t column : procedure.carried) {
    seeds.emplace_back("carried_" + std::to_string(column), first_value(column));
  }
  Options options = procedure.trajectory->call.options;
  options.set("steps", loop.count);
  std::vector<std::pair<std::string, Plan>> inputs;
  inputs.emplace_back("seeds", project(loop.inputs[0], seeds, planner));
  Plan trace = planner.bind_table("trace", std::move(options), std::move(inputs));

  Plan& used = trace.inputs[0];
  for (const PlanColumn& column : std::span(used.inputs[0].columns).subspan(seed_columns)) {
    used.columns.push_back(column);
    used.expressions.push_back(Expr::reference(column));
    trace.columns.push_back(planner.new_column(column));
  }
  trace.call.options.set("from_step", 1);
  trace.range = loop.range;
  return trace;
}

// Round `first + s` reads the row of step s, and gives the row of step s + 1.
Plan fuse(const Plan& loop, const Procedure& procedure, Planner& planner) {
  Plan trace = trace_of(loop, procedure, planner);
  const auto column = [&](std::size_t position) {
    return Expr::reference(trace.columns[position]);
  };
  const std::vector<PlanColumn>& state = procedure.state->columns;
  Meanings meanings{{state[0].id, plus(column(step_column), loop.first, planner)},
                    {state[procedure.id].id, column(part_id_column)},
                    {state[procedure.time].id, column(time_column)},
                    {state[procedure.point].id, column(point_column)}};
  const std::size_t first_carried_column = trace.columns.size() - procedure.carried.size();
  for (std::size_t i = 0; i < procedure.carried.size(); ++i) {
    meanings[state[procedure.carried[i]].id] = column(first_carried_column + i);
  }
  for (const Expr* condition : procedure.stop_conditions) {
    trace.expressions.push_back(substitute(*condition, meanings));
    trace.wave_columns.clear();
  }

  const Expr round = meanings[state[0].id] = plus(column(step_column), loop.first - 1, planner);
  const Plan& body = loop.inputs[1];
  const Plan& aggregate = body.inputs[0];
  const auto keys = static_cast<std::size_t>(aggregate.count);
  for (std::size_t key = 0; key < keys; ++key) {
    meanings[aggregate.columns[key].id] = substitute(aggregate.expressions[key], meanings);
  }
  meanings[aggregate.columns[keys].id] = column(time_column);
  meanings[aggregate.columns[keys + 1].id] = column(point_column);

  Plan fused{.kind = Plan::Kind::project, .columns = loop.columns, .range = loop.range};
  fused.expressions.push_back(round);
  for (const Expr& output : body.expressions) {
    fused.expressions.push_back(substitute(output, meanings));
  }
  fused.inputs.push_back(std::move(trace));
  return fused;
}

void rewrite(Plan& node, Planner& planner) {
  if (node.kind == Plan::Kind::loop || node.kind == Plan::Kind::join) {
    release_at_flow_start(node, nullptr, planner);
  }
  if (node.kind != Plan::Kind::loop || !planner.setting("fuse").boolean()) return;
  if (const std::optional<Procedure> procedure = match_procedure(node, planner.runtime())) {
    node = fuse(node, *procedure, planner);
  }
}

}  // namespace

void add_rewrites(Registry& registry) {
  registry.add(Setting{"fuse", true, "Run the tracing procedure as one integrator, not as joins."});
  registry.add(Rewrite{"tracing", rewrite});
}

}  // namespace codims::tracing
