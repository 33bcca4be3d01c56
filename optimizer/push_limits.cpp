#include <algorithm>

#include "optimizer/passes.hpp"
#include "optimizer/plan_edits.hpp"

namespace codims {
namespace {

// Makes `plan`, whose input is a project, into that project's input.
void sink_below_project(Plan& plan) {
  Plan project = std::move(plan.inputs[0]);
  plan.inputs[0] = std::move(project.inputs[0]);
  inherit_columns(plan);
  project.inputs[0] = std::move(plan);
  plan = std::move(project);
}

// Worth doing if the project has costly work that the sort's keys do not need.
bool sort_before_project(Plan& sort, const CostModel& costs) {
  const Plan& project = sort.inputs[0];
  const auto costly = [&](const Expr& expression) { return costs.is_costly(expression); };
  if (project.kind != Plan::Kind::project ||
      std::none_of(project.expressions.begin(), project.expressions.end(), costly)) {
    return false;
  }
  std::vector<Expr> keys;
  for (const Expr& key : sort.expressions) {
    keys.push_back(substitute(key, project.columns, project.expressions));
    if (costly(keys.back()) || !is_deterministic(keys.back(), costs.registry())) return false;
  }
  sort.expressions = std::move(keys);
  sink_below_project(sort);
  return true;
}

void push_limit(Plan& limit, const CostModel& costs) {
  Plan& input = limit.inputs[0];
  if (input.kind == Plan::Kind::sort && !sort_before_project(input, costs)) {
    std::int64_t wanted = 0;
    if (limit.count > 0 && !__builtin_add_overflow(limit.first, limit.count, &wanted)) {
      input.count = std::max(wanted, limit.count);
    }
  } else if (input.kind == Plan::Kind::project) {
    sink_below_project(limit);
    push_limit(limit.inputs[0], costs);
  }
}

}  // namespace

void push_limits(Plan& plan, const CostModel& costs) {
  for (Plan& input : plan.inputs) push_limits(input, costs);
  if (plan.kind == Plan::Kind::limit) push_limit(plan, costs);
}

}  // namespace codims
