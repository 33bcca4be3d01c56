#include "optimizer/binder/queries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <codims/text.hpp>

#include "optimizer/binder/expressions.hpp"
#include "optimizer/binder/types.hpp"

namespace codims::binder {
namespace {

constexpr std::size_t max_union_terms = 2000;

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

Plan union_all(Context& context, std::vector<Plan> inputs) {
  if (inputs.size() == 1) return std::move(inputs.front());
  Plan node{.kind = Plan::Kind::union_all, .range = inputs.front().range};
  for (const PlanColumn& column : inputs.front().columns)
    node.columns.push_back(context.new_column(column));
  node.inputs = std::move(inputs);
  return node;
}

std::vector<Type> common_types(std::span<const Plan> plans) {
  std::vector<Type> types(plans.front().columns.size());
  for (const Plan& plan : plans) {
    if (plan.columns.size() != types.size()) {
      fail(plan.range, fmt::format("the sides of UNION differ in their number of columns: the "
                                   "first has {}, and this one has {}",
                                   types.size(), plan.columns.size()));
    }
    for (std::size_t i = 0; i < types.size(); ++i) {
      types[i] = unify(types[i], plan.columns[i].type,
                       fmt::format("in column {}, the sides of UNION", i + 1), plan.range);
    }
  }
  return types;
}

Plan bind_union(const Environment& environment, std::span<const ast::Term> terms) {
  Context& context = environment.context;
  if (terms.size() > max_union_terms) {
    throw Error(ErrorKind::resource,
                fmt::format("a UNION can have at most {} parts", max_union_terms),
                "VALUES takes any number of rows", terms[max_union_terms].range);
  }
  std::vector<Plan> plans;
  std::size_t last_distinct = 0;
  for (const ast::Term& term : terms) {
    if (term.distinct) last_distinct = plans.size();
    plans.push_back(bind_term(environment, term, {}));
  }
  const std::vector<Type> types = common_types(plans);

  // The last UNION without ALL removes the repeats among all parts before it.
  std::vector<Plan> inputs;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    inputs.push_back(convert_columns(context, std::move(plans[i]), types));
    if (i > 0 && i == last_distinct)
      inputs = list_of(distinct(context, union_all(context, std::move(inputs))));
  }
  return union_all(context, std::move(inputs));
}

// The result must stay where it is, since its entries point to one another.
std::vector<CommonQuery> chain(std::span<const ast::NamedQuery> definitions,
                               const CommonQuery* previous) {
  std::vector<CommonQuery> common;
  common.reserve(definitions.size());
  std::set<std::string> names;
  for (const ast::NamedQuery& definition : definitions) {
    if (!names.insert(lower_case(definition.name.text)).second) {
      fail(definition.name.range, fmt::format("WITH defines \"{}\" twice", definition.name.text));
    }
    common.push_back({&definition, common.empty() ? previous : &common.back()});
  }
  return common;
}

}  // namespace

Plan bind_query(const Environment& environment, const ast::Query& query) {
  const Context::Hold levels = environment.context.descend(levels_per_query, query.range);
  const Context::Hold repeat = environment.context.visit(&query);
  const std::vector<CommonQuery> common = chain(query.with, environment.common);
  Environment inside = environment;
  if (!common.empty()) inside.common = &common.back();

  Plan plan = query.terms.size() == 1
                  ? bind_term(inside, query.terms.front(), query.order_by)
                  : bind_order(inside, bind_union(inside, query.terms), query.order_by);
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
