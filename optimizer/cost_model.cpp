#include "optimizer/cost_model.hpp"

#include <algorithm>
#include <cmath>
#include <codims/registry.hpp>

namespace codims {
namespace {

constexpr double costly_ns = 100;  // several times a look-up in a hash table

// Where nothing is known.
constexpr double equal_share = 0.1;
constexpr double range_share = 1.0 / 3;
constexpr double other_share = 0.5;

bool is_known_number(const Expr& expression) {
  return expression.kind == Expr::Kind::constant && expression.type.is_number() &&
         !expression.value.is_null() && std::isfinite(expression.value.real());
}

}  // namespace

double CostModel::cost_ns(const Expr& expression) const {
  double cost = expression.arguments.empty() ? 0 : 1;
  if (expression.kind == Expr::Kind::call) {
    const ScalarProgram& program = registry_.scalar(expression.call);
    cost = program.traits.cost_per_row_ns;
    // Only these are timed when they run.
    if (knowledge_.cost_per_row_ns && (!program.plugin.empty() || cost >= costly_ns)) {
      cost = knowledge_.cost_per_row_ns(program.name).value_or(cost);
    }
  }
  for (const Expr& argument : expression.arguments) cost += cost_ns(argument);
  return cost;
}

bool CostModel::is_costly(const Expr& expression) const { return cost_ns(expression) >= costly_ns; }

const CostModel::ColumnFacts* CostModel::facts_of(const Expr& expression) const {
  if (expression.is_call_to("cast")) return facts_of(expression.arguments[0]);
  const auto found = expression.is_column() ? columns_.find(expression.column) : columns_.end();
  return found == columns_.end() ? nullptr : &found->second;
}

double CostModel::selectivity(const Expr& condition) const {
  const std::vector<Expr>& arguments = condition.arguments;
  if (condition.kind == Expr::Kind::constant) return condition.value == Value(true) ? 1 : 0;
  if (condition.kind == Expr::Kind::all || condition.kind == Expr::Kind::any) {
    const bool all = condition.kind == Expr::Kind::all;
    double share = 1;
    for (const Expr& term : arguments) share *= all ? selectivity(term) : 1 - selectivity(term);
    return all ? share : 1 - share;
  }
  if (condition.kind != Expr::Kind::call || arguments.empty()) return other_share;

  const std::string& name = condition.call.program;
  const ColumnFacts* facts = facts_of(arguments[0]);
  if (facts == nullptr && arguments.size() == 2) facts = facts_of(arguments[1]);
  const bool measured = facts != nullptr && facts->distinct > 0;
  const double equal = measured ? 1 / facts->distinct : equal_share;
  if (name == "not") return 1 - selectivity(arguments[0]);
  if (name == "is null") return measured ? facts->null_share : equal_share;
  if (name == "=") return equal;
  if (name == "<>") return 1 - equal;
  if (name == "in") return std::min(1.0, equal * static_cast<double>(arguments.size() - 1));
  if (name[0] == '<' || name[0] == '>') return comparison_selectivity(condition);
  return other_share;
}

double CostModel::comparison_selectivity(const Expr& comparison) const {
  const bool bound_first = is_known_number(comparison.arguments[0]);
  const Expr& bound = comparison.arguments[bound_first ? 0 : 1];
  const ColumnFacts* facts = facts_of(comparison.arguments[bound_first ? 1 : 0]);
  if (facts == nullptr || !facts->low || !facts->high || !is_known_number(bound)) {
    return range_share;
  }
  const double below = (bound.value.real() - *facts->low) / (*facts->high - *facts->low);
  if (!std::isfinite(below)) return range_share;
  const bool keeps_below = (comparison.call.program[0] == '<') != bound_first;
  return std::clamp(keeps_below ? below : 1 - below, 0.0, 1.0);
}

double CostModel::match_share(const Expr& left, const Expr& right) const {
  // With no statistics, the smaller table is taken to list each key once.
  double most_distinct = 0;
  double fewest_rows = HUGE_VAL;
  for (const Expr* side : {&left, &right}) {
    const ColumnFacts* own = facts_of(*side);
    if (own != nullptr && own->distinct > 0) {
      most_distinct = std::max(most_distinct, own->distinct);
    }
    for (const ColumnId id : side->columns_read()) {
      const auto found = columns_.find(id);
      if (found == columns_.end() || (own != nullptr && own->distinct > 0)) continue;
      fewest_rows = std::min(fewest_rows, found->second.rows);
    }
  }
  return 1 / std::max(most_distinct > 0 ? most_distinct : std::min(fewest_rows, 1e15), 1.0);
}

void CostModel::estimate_table(Plan& plan) {
  if (plan.call.program == "over" || plan.call.program == "once")
    plan.estimated_rows = plan.inputs[0].estimated_rows;
  const std::optional<TableStatistics> known =
      knowledge_.table ? knowledge_.table(plan) : std::nullopt;
  if (!known) return;
  plan.estimated_rows = known->rows;
  for (const PlanColumn& column : plan.columns) {
    if (const auto found = known->columns.find(column.name); found != known->columns.end()) {
      columns_[column.id] = {found->second, known->rows};
    }
  }
}

double CostModel::estimate_groups(const Plan& plan) const {
  const double rows = plan.inputs[0].estimated_rows;
  double groups = 1;
  for (const Expr& key : std::span(plan.expressions).first(plan.count)) {
    const ColumnFacts* facts = facts_of(key);
    const double values = facts != nullptr && facts->distinct > 0 ? facts->distinct : rows / 10;
    groups = std::min(groups * std::max(values, 1.0), rows);
  }
  return groups;
}

void CostModel::estimate(Plan& plan) {
  double& rows = plan.estimated_rows;
  const auto count = static_cast<double>(plan.count);
  switch (plan.kind) {
    case Plan::Kind::table: estimate_table(plan); break;
    case Plan::Kind::values: rows = count; break;
    case Plan::Kind::aggregate: rows = estimate_groups(plan); break;
    case Plan::Kind::loop: rows = count * plan.inputs[1].estimated_rows; break;
    case Plan::Kind::loop_input: break;
    default:
      rows = plan.inputs[0].estimated_rows;
      for (std::size_t i = 1; plan.kind == Plan::Kind::union_all && i < plan.inputs.size(); ++i) {
        rows += plan.inputs[i].estimated_rows;
      }
      if (plan.kind == Plan::Kind::limit) rows -= std::min(rows, static_cast<double>(plan.first));
      if (plan.kind == Plan::Kind::limit ? count >= 0 : count > 0) rows = std::min(rows, count);
  }
  for (const PlanColumn& column : plan.columns) {
    columns_.try_emplace(column.id, ColumnFacts{{}, plan.estimated_rows});
  }
}

}  // namespace codims
