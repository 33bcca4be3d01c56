#include "optimizer/binder/queries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <codims/text.hpp>

#include "optimizer/binder/expressions.hpp"
#include "optimizer/binder/types.hpp"

namespace codims::binder {
namespace {

// What one SELECT counts for against the limits of depth and of repetition.
constexpr std::size_t levels_per_query = 5;
constexpr std::size_t nodes_per_term = 100;

Plan bind_values(const Environment& environment, const ast::Values& values) {
  const std::size_t width = values.rows.front().size();
  Plan node{.kind = Plan::Kind::values, .count = std::ssize(values.rows)};
  node.expressions.reserve(values.rows.size() * width);
  std::vector<Type> types(width);
  for (const std::vector<ast::Expr>& row : values.rows) {
    if (row.size() != width) {
      fail({row.front().range.begin, row.back().range.end},
           fmt::format("the rows of VALUES differ in length: the first has {}, and this one has {}",
                       width, row.size()));
    }
    for (std::size_t i = 0; i < width; ++i) {
      node.expressions.push_back(bind_typed_constant(environment, row[i], "a row of VALUES"));
      types[i] =
          unify(types[i], node.expressions.back().type, "the values of one column", row[i].range);
    }
  }
  for (std::size_t i = 0; i < node.expressions.size(); ++i) {
    node.expressions[i] = convert(std::move(node.expressions[i]), types[i % width]);
  }
  for (std::size_t i = 0; i < width; ++i) {
    node.columns.push_back(
        environment.context.new_column({fmt::format("column{}", i + 1), types[i]}));
  }
  return node;
}

// The result must stay where it is, since its entries point to one another.
std::vector<CommonQuery> chain(const ast::Query& query, const CommonQuery* previous) {
  std::vector<CommonQuery> common;
  common.reserve(query.with.size());
  std::set<std::string> names;
  for (const ast::NamedQuery& definition : query.with) {
    if (!names.insert(lower_case(definition.name.text)).second) {
      fail(definition.name.range, fmt::format("WITH defines \"{}\" twice", definition.name.text));
    }
    common.push_back({&definition, common.empty() ? previous : &common.back(), query.recursive});
  }
  return common;
}

}  // namespace

Plan bind_term(const Environment& environment, const ast::Term& term,
               std::span<const ast::OrderItem> order) {
  Plan plan;
  if (const auto* select = std::get_if<ast::Select>(&term.form)) {
    plan = bind_select(environment, *select, std::exchange(order, {}));
  } else if (const auto* values = std::get_if<ast::Values>(&term.form)) {
    plan = bind_values(environment, *values);
  } else if (const auto* procedure = std::get_if<ast::Procedure>(&term.form)) {
    plan = bind_procedure(environment, *procedure, term.range);
  } else {
    plan = bind_query(environment, *std::get<ast::QueryPtr>(term.form));
  }
  environment.context.spend(nodes_per_term + 4 * plan.columns.size(), term.range);
  plan.range = term.range;
  return bind_order(environment, std::move(plan), order);
}

Plan bind_query(const Environment& environment, const ast::Query& query) {
  const Context::Hold levels = environment.context.descend(levels_per_query, query.range);
  const Context::Hold repeat = environment.context.visit(&query);
  const std::vector<CommonQuery> common = chain(query, environment.common);
  Environment inside = environment;
  if (!common.empty()) inside.common = &common.back();

  Plan plan = query.terms.size() == 1 ? bind_term(inside, query.terms.front(), query.order_by)
                                      : bind_compound(inside, query);
  if (!query.limit && !query.offset) return plan;
  const auto number = [&](const std::optional<ast::Expr>& syntax, std::string_view place) {
    return syntax ? bind_constant(inside, *syntax, place, Type::integer).integer() : -1;
  };
  const std::int64_t count = number(query.limit, "LIMIT");
  return limit(std::move(plan), count, std::max<std::int64_t>(number(query.offset, "OFFSET"), 0));
}

Plan bind_query(const Environment& environment, const ast::Query& query,
                std::span<const std::string> names, SourceRange range) {
  Plan plan = bind_query(environment, query);
  if (names.empty()) return plan;
  std::vector<PlanColumn> columns = plan.columns;
  rename(columns, names, range);
  return project(environment.context, std::move(plan), outputs_of(columns));
}

}  // namespace codims::binder
