#include "optimizer/optimize.hpp"

#include <algorithm>
#include <codims/program_errors.hpp>
#include <codims/registry.hpp>
#include <stdexcept>

#include "optimizer/passes.hpp"
#include "optimizer/plan_edits.hpp"

namespace codims {
namespace {

void apply_rewrites(Plan& plan, Planner& planner) {
  for (const Rewrite& rewrite : planner.runtime().registry().rewrites()) {
    plan_with_program({.name = rewrite.name}, {}, [&] {
      const std::vector<PlanColumn> columns = plan.columns;
      rewrite.apply(plan, planner);
      if (same_columns(columns, plan.columns)) return;
      throw std::logic_error("the rewrite changed the columns of a node");
    });
  }
  for (Plan& input : plan.inputs) apply_rewrites(input, planner);
}

// The table whose waves a node's rows arrive in, if any.
const Plan* streaming_table(const Plan& plan) {
  switch (plan.kind) {
    case Plan::Kind::table: return &plan;
    case Plan::Kind::project:
    case Plan::Kind::join:
    case Plan::Kind::left_join:
    case Plan::Kind::mark_join: return streaming_table(plan.inputs[0]);
    default: return nullptr;
  }
}

void mark_streaming_aggregates(Plan& plan) {
  for (Plan& input : plan.inputs) mark_streaming_aggregates(input);
  if (plan.kind != Plan::Kind::aggregate) return;
  const Plan* table = streaming_table(plan.inputs[0]);
  const auto is_key = [&](ColumnId id) {
    return std::any_of(plan.expressions.begin(), plan.expressions.begin() + plan.count,
                       [id](const Expr& key) { return key.is_column() && key.column == id; });
  };
  if (table != nullptr &&
      std::all_of(table->wave_columns.begin(), table->wave_columns.end(), is_key)) {
    plan.wave_columns = table->wave_columns;
  }
}

}  // namespace

void optimize(Plan& plan, Planner& planner, const OptimizerSettings& settings) {
  const Registry& registry = planner.runtime().registry();
  CostModel costs(registry, settings.knowledge);
  // The passes find columns by id, and may reorder them; this keeps the root's names and order.
  project_to(plan, plan.columns);
  apply_rewrites(plan, planner);
  fold_constants(plan, planner.runtime());
  push_conditions(plan, planner, costs);
  push_limits(plan, costs);
  order_joins(plan, costs, settings.keep_written_order);
  prune_columns(plan, registry);
  mark_streaming_aggregates(plan);
}

}  // namespace codims
