#include "optimizer/plan_edits.hpp"

#include <algorithm>
#include <codims/registry.hpp>

namespace codims {
namespace {

void put_on_top(Plan& plan, Plan top) {
  top.estimated_rows = plan.estimated_rows;
  top.inputs.push_back(std::move(plan));
  plan = std::move(top);
}

}  // namespace

bool same_columns(std::span<const PlanColumn> a, std::span<const PlanColumn> b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](const auto& x, const auto& y) { return x.id == y.id && x.type == y.type; });
}

bool reads_only(const Expr& expression, const Plan& plan) {
  if (expression.is_column()) return plan.find_column(expression.column) != nullptr;
  return std::all_of(expression.arguments.begin(), expression.arguments.end(),
                     [&](const Expr& argument) { return reads_only(argument, plan); });
}

bool is_deterministic(const Expr& expression, const Registry& registry) {
  if (expression.kind == Expr::Kind::call &&
      !registry.scalar(expression.call).traits.deterministic) {
    return false;
  }
  return std::all_of(expression.arguments.begin(), expression.arguments.end(),
                     [&](const Expr& argument) { return is_deterministic(argument, registry); });
}

const std::string* path_of(const Plan& table, const Registry& registry) {
  const std::vector<Option>& options = registry.table(table.call).options;
  if (options.empty()) return nullptr;
  const Value& first = table.call.options[options[0].name];
  return first.type() == Type::text ? &first.text() : nullptr;
}

bool only_passes_columns(const Plan& plan) {
  return plan.kind == Plan::Kind::project &&
         std::equal(plan.columns.begin(), plan.columns.end(), plan.expressions.begin(),
                    [](const PlanColumn& column, const Expr& expression) {
                      return expression.is_column() && expression.column == column.id;
                    });
}

Expr substitute(Expr expression, std::span<const PlanColumn> columns, std::span<const Expr> with) {
  if (expression.is_column()) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].id == expression.column) return with[i];
    }
  }
  for (Expr& argument : expression.arguments) {
    argument = substitute(std::move(argument), columns, with);
  }
  return expression;
}

std::vector<Expr> references_to(std::span<const PlanColumn> columns) {
  std::vector<Expr> references;
  for (const PlanColumn& column : columns) references.push_back(Expr::reference(column));
  return references;
}

void project_to(Plan& plan, std::vector<PlanColumn> columns) {
  std::vector<Expr> references = references_to(columns);
  put_on_top(plan, {.kind = Plan::Kind::project,
                    .columns = std::move(columns),
                    .expressions = std::move(references)});
}

void filter_by(Plan& plan, std::vector<Expr> conditions) {
  if (conditions.empty()) return;
  put_on_top(
      plan,
      {.kind = Plan::Kind::join, .columns = plan.columns, .expressions = std::move(conditions)});
}

void replace_by_input(Plan& plan) {
  Plan input = std::move(plan.inputs[0]);
  plan = std::move(input);
}

void inherit_columns(Plan& plan) {
  std::vector<PlanColumn> columns;
  for (const Plan& input : plan.inputs) {
    columns.insert(columns.end(), input.columns.begin(), input.columns.end());
  }
  if (plan.kind == Plan::Kind::mark_join) {
    columns.resize(plan.inputs[0].columns.size());
    columns.push_back(plan.columns.back());
  }
  plan.columns = std::move(columns);
}

}  // namespace codims
