#include "optimizer/binder/nodes.hpp"

#include <fmt/core.h>

#include <unordered_set>

#include "optimizer/binder/types.hpp"

namespace codims::binder {

std::vector<Output> outputs_of(std::span<const PlanColumn> columns) {
  std::vector<Output> outputs;
  outputs.reserve(columns.size());
  for (const PlanColumn& column : columns)
    outputs.push_back({Expr::reference(column), column.name, column.alias});
  return outputs;
}

Plan over(Plan::Kind kind, Plan input) {
  Plan node{.kind = kind, .columns = input.columns, .range = input.range};
  node.inputs.push_back(std::move(input));
  return node;
}

void add_condition(Plan& join, Expr condition) {
  if (condition.kind != Expr::Kind::all) {
    join.expressions.push_back(as_condition(std::move(condition)));
    return;
  }
  for (Expr& side : condition.arguments) add_condition(join, std::move(side));
}

Plan project(Context& context, Plan input, std::vector<Output> outputs) {
  Plan node{.kind = Plan::Kind::project, .range = input.range};
  std::unordered_set<ColumnId> passed;
  for (Output& output : outputs) {
    Expr& expression = output.expression;
    Field field{std::move(output.name), expression.type, std::move(output.alias)};
    const bool keeps_id = expression.is_column() && passed.insert(expression.column).second;
    node.columns.push_back(keeps_id ? PlanColumn{std::move(field), expression.column}
                                    : context.new_column(std::move(field)));
    node.expressions.push_back(std::move(expression));
  }
  node.inputs.push_back(std::move(input));
  return node;
}

Plan distinct(Context& context, Plan input) {
  const std::vector<PlanColumn> keys = input.columns;
  return aggregate(context, std::move(input), keys, {});
}

Plan union_all(Context& context, std::vector<Plan> inputs) {
  if (inputs.size() == 1) return std::move(inputs.front());
  Plan node{.kind = Plan::Kind::union_all, .range = inputs.front().range};
  for (const PlanColumn& column : inputs.front().columns)
    node.columns.push_back(context.new_column(column));
  node.inputs = std::move(inputs);
  return node;
}

Plan aggregate(Context& context, Plan input, std::span<const PlanColumn> keys,
               std::vector<Expr> calls) {
  Plan node{.kind = Plan::Kind::aggregate, .count = std::ssize(keys), .range = input.range};
  for (const PlanColumn& key : keys) {
    node.expressions.push_back(Expr::reference(key));
    node.columns.push_back(context.new_column(key));
  }
  for (Expr& call : calls) {
    node.columns.push_back(context.new_column(call.call.result.front()));
    node.expressions.push_back(std::move(call));
  }
  node.inputs.push_back(std::move(input));
  return node;
}

Plan limit(Plan input, std::int64_t count, std::int64_t offset) {
  Plan node = over(Plan::Kind::limit, std::move(input));
  node.count = count;
  node.first = offset;
  return node;
}

Plan convert_columns(Context& context, Plan input, std::span<const Type> types) {
  std::vector<Output> outputs = outputs_of(input.columns);
  bool changed = false;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    changed |= input.columns[i].type != types[i];
    outputs[i].expression = convert(std::move(outputs[i].expression), types[i]);
  }
  if (!changed) return input;
  return project(context, std::move(input), std::move(outputs));
}

void rename(std::span<PlanColumn> columns, std::span<const std::string> names, SourceRange range) {
  if (!names.empty() && names.size() != columns.size()) {
    fail(range, fmt::format("the list of column names has {}, but the relation has {}",
                            names.size(), columns.size()));
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    columns[i].name = names[i];
    columns[i].alias.clear();
  }
}

std::vector<std::string> texts_of(std::span<const ast::Name> names) {
  std::vector<std::string> texts;
  texts.reserve(names.size());
  for (const ast::Name& name : names) texts.push_back(name.text);
  return texts;
}

}  // namespace codims::binder
