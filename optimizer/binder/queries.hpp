#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "optimizer/binder/relations.hpp"

// The parts of the binder that give plans. They call one another, as queries nest.
namespace codims::binder {

Plan bind_query(const Environment& environment, const ast::Query& query);

// With new names for the columns, unless `names` is empty.
Plan bind_query(const Environment& environment, const ast::Query& query,
                std::span<const std::string> names, SourceRange range);

Plan bind_term(const Environment& environment, const ast::Term& term,
               std::span<const ast::OrderItem> order);

// The terms of a query that has several, in its order but without its LIMIT.
Plan bind_compound(const Environment& environment, const ast::Query& query);

Plan bind_select(const Environment& environment, const ast::Select& select,
                 std::span<const ast::OrderItem> order);

// Sorts the result of anything but a SELECT.
Plan bind_order(const Environment& environment, Plan input, std::span<const ast::OrderItem> order);

// Returns a join, and fills in `relations`.
Plan bind_from(const Environment& environment, std::span<const ast::FromItem> items,
               Relations& relations);

// A path, a view, a data set, a table program or a subquery.
Plan bind_source(const Environment& environment, const ast::Expr& source);

// Moves the plans out of `inputs`.
Plan bind_table(Context& context, std::string_view program, const Options& options,
                std::span<std::pair<std::string, Plan>> inputs, SourceRange range);

// A procedure, or a query of WITH RECURSIVE, whose body is being bound.
struct Loop {
  const ast::Procedure& syntax;
  const ast::FromItem& replaced;  // the relation that each round's rows replace
  std::optional<Plan> start = {};
  std::vector<PlanColumn> state = {};  // the columns of the loop_input
};

Plan bind_procedure(const Environment& environment, const ast::Procedure& procedure,
                    SourceRange range);

// The loop_input that stands for the relation `Loop::replaced`.
Plan bind_loop_input(const Environment& environment);

}  // namespace codims::binder
