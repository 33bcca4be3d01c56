#pragma once

#include <codims/registry.hpp>

namespace codims::tracing {

void add_particles(Registry& registry);
void add_flow_tables(Registry& registry);
void add_relation_flow(Registry& registry);
void add_predicates(Registry& registry);
void add_trajectory(Registry& registry);
void add_trace(Registry& registry);
void add_rewrites(Registry& registry);

inline void add_columns(Plan& node, Planner& planner, const Schema& fields) {
  for (const Field& field : fields) node.columns.push_back(planner.new_column(field));
}

using Outputs = std::vector<std::pair<std::string, Expr>>;

// The given expressions over a relation, as new columns.
inline Plan project(Plan input, const Outputs& outputs, Planner& planner) {
  Plan node{.kind = Plan::Kind::project};
  for (const auto& [name, expression] : outputs) {
    node.columns.push_back(planner.new_column({name, expression.type}));
    node.expressions.push_back(expression);
  }
  node.inputs.push_back(std::move(input));
  return node;
}

// Whether a column is the named one of a table program, unchanged.
inline bool comes_from(const Origin& origin, std::string_view program, std::string_view column) {
  return origin.table != nullptr && origin.table->call.program == program &&
         origin.column->name == column;
}

}  // namespace codims::tracing
