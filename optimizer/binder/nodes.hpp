#pragma once

#include <span>
#include <vector>

#include "optimizer/binder/context.hpp"

// Builders of plan nodes. They move what they are given, as a copy of a plan is costly.
namespace codims::binder {

template <class T, class... More>
std::vector<T> list_of(T first, More... more) {
  std::vector<T> list;
  list.reserve(1 + sizeof...(more));
  list.push_back(std::move(first));
  (list.push_back(std::move(more)), ...);
  return list;
}

// One column of a projection. Its type is that of the expression.
struct Output {
  Expr expression;
  std::string name;
  std::string alias = {};
};

std::vector<Output> outputs_of(std::span<const PlanColumn> columns);

// A node with the columns of its one input: a join, a sort or a limit.
Plan over(Plan::Kind kind, Plan input);

// Adds each side of every AND as a condition of its own.
void add_condition(Plan& join, Expr condition);

Plan project(Context& context, Plan input, std::vector<Output> outputs);
Plan distinct(Context& context, Plan input);

// The columns are new, and named as the first input's. Adds no node for one input.
Plan union_all(Context& context, std::vector<Plan> inputs);

// Groups by `keys`, and gives them and then the first result field of each call as new columns.
Plan aggregate(Context& context, Plan input, std::span<const PlanColumn> keys,
               std::vector<Expr> calls);

Plan limit(Plan input, std::int64_t count, std::int64_t offset = 0);

// Adds no node if the columns already have these types.
Plan convert_columns(Context& context, Plan input, std::span<const Type> types);

// Throws unless there is a name for each column, or no name at all.
void rename(std::span<PlanColumn> columns, std::span<const std::string> names, SourceRange range);
std::vector<std::string> texts_of(std::span<const ast::Name> names);

}  // namespace codims::binder
