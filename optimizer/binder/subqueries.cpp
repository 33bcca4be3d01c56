#include "optimizer/binder/subqueries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "optimizer/binder/calls.hpp"
#include "optimizer/binder/expressions.hpp"
#include "optimizer/binder/nodes.hpp"
#include "optimizer/binder/queries.hpp"
#include "optimizer/binder/types.hpp"
#include "optimizer/plan_edits.hpp"

namespace codims::binder {
namespace {

constexpr std::size_t max_subqueries = 64;

Plan* input_that_supplies(Plan& node, const Expr& expression) {
  for (Plan& input : node.inputs) {
    if (reads_only(expression, input)) return &input;
  }
  return nullptr;
}

// Puts a new join on top, and moves up the conditions that cannot be decided yet.
void raise(Plan& join) {
  std::vector<Expr> later;
  for (Expr& condition : std::exchange(join.expressions, {})) {
    (reads_only(condition, join) ? join.expressions : later).push_back(std::move(condition));
  }
  join = over(Plan::Kind::join, std::move(join));
  join.expressions = std::move(later);
}

const ast::Select* select_to_correlate(const ast::Expr& subquery) {
  const ast::Query& query = *subquery.query;
  const auto* select = std::get_if<ast::Select>(&query.terms.front().form);
  if (subquery.kind == ast::Expr::Kind::in_query || select == nullptr || query.terms.size() > 1 ||
      query.limit || query.offset)
    return nullptr;
  return select->having && select->group_by.empty() ? nullptr : select;
}

}  // namespace

// Where a constant is needed, as in LIMIT or an option, the subquery runs at once.
Expr ExpressionBinder::run_subquery(const ast::Expr& syntax) {
  Subqueries subqueries(context_);
  Expr value = ExpressionBinder(environment_, {.name = clause_.name, .subqueries = &subqueries})
                   .bind_subquery(syntax);
  const Type type = value.type;
  Plan row = project(context_, subqueries.attach_above({.kind = Plan::Kind::values, .count = 1}),
                     {{std::move(value), "subquery"}});
  return {.type = type,
          .value = context_.runtime().evaluate(std::move(row), context_.planner())[0].get(0)};
}

Expr ExpressionBinder::bind_subquery(const ast::Expr& syntax) {
  if (clause_.subqueries == nullptr) return run_subquery(syntax);
  Correlation correlation{select_to_correlate(syntax)};
  Environment inside = environment_;
  inside.outer = clause_.relations;
  inside.correlation = &correlation;
  Plan rows = bind_query(inside, *syntax.query);
  const std::size_t width = rows.columns.size() - correlation.outer_sides.size();
  if (syntax.kind != ast::Expr::Kind::exists && width != 1) {
    fail(syntax.query->range,
         fmt::format("this subquery must have one column, but it has {}", width));
  }
  // Subqueries are joined in before windows are computed.
  Clause before_windows = clause_;
  if (std::exchange(before_windows.windows, nullptr) != nullptr)
    before_windows.name = "a value that a subquery is searched for";
  ExpressionBinder probes(environment_, before_windows);
  if (syntax.kind == ast::Expr::Kind::in_query)
    return clause_.subqueries->add_membership(probes.bind(syntax.operands.front()), std::move(rows),
                                              syntax);
  if (correlation.outer_sides.empty())
    return clause_.subqueries->add_value(std::move(rows), syntax);

  std::vector<Expr> keys;
  for (const ast::Expr* side : correlation.outer_sides) keys.push_back(probes.bind(*side));
  // A key that depends on chance would be drawn for each candidate, and could match several.
  for (const Expr& key : keys) require_repeatable(key, context_.registry());
  correlation.without_rows = true;
  return clause_.subqueries->add_correlated(std::move(keys), std::move(rows),
                                            bind_query(inside, *syntax.query), syntax);
}

Expr Subqueries::add(Waiting subquery) {
  for (const Waiting& earlier : waiting_) {
    if (shares_repeats_ && earlier.syntax->kind == subquery.syntax->kind &&
        earlier.probe == subquery.probe &&
        earlier.syntax->query->text() == subquery.syntax->query->text()) {
      return Expr::reference(earlier.result);
    }
  }
  if (++added_ > max_subqueries) {
    throw Error(ErrorKind::resource,
                fmt::format("one SELECT can hold at most {} subqueries", max_subqueries), {},
                subquery.syntax->range);
  }
  waiting_.push_back(std::move(subquery));
  return Expr::reference(waiting_.back().result);
}

// One row for each value of the last columns, with the only value or the number of rows.
Plan Subqueries::reduce(Plan rows, std::size_t key_count, const ast::Expr& syntax) {
  const std::vector<PlanColumn> columns = rows.columns;
  CallSite call{"single_value", {Expr::reference(columns.front())}, syntax.range};
  if (syntax.kind == ast::Expr::Kind::exists) {
    call = {"count", {}, syntax.range};
    if (key_count == 0) rows = limit(std::move(rows), 1);
  }
  Plan node = aggregate(context_, std::move(rows), std::span(columns).last(key_count),
                        list_of(call_aggregate({context_}, std::move(call))));
  node.columns.back().name = "subquery";
  return node;
}

Expr Subqueries::value_of(Expr reduced, const ast::Expr& syntax) {
  if (syntax.kind != ast::Expr::Kind::exists) return reduced;
  return call_scalar(context_, ">", list_of(std::move(reduced), Expr::constant(0)), syntax.range);
}

Expr Subqueries::add_value(Plan rows, const ast::Expr& syntax) {
  Plan node = reduce(std::move(rows), 0, syntax);
  const PlanColumn result = node.columns.back();
  return value_of(add({&syntax, result, std::move(node)}), syntax);
}

Expr Subqueries::add_correlated(std::vector<Expr> keys, Plan rows, Plan without_rows,
                                const ast::Expr& syntax) {
  Plan node = reduce(std::move(rows), keys.size(), syntax);
  const PlanColumn result = context_.new_column(node.columns.back());
  return value_of(
      add({&syntax, result, std::move(node),
           Expr{.kind = Expr::Kind::all, .arguments = std::move(keys), .range = syntax.range},
           reduce(std::move(without_rows), 0, syntax)}),
      syntax);
}

Expr Subqueries::add_membership(Expr value, Plan rows, const ast::Expr& syntax) {
  const Type type =
      unify(value.type, rows.columns.front().type, "the two sides of IN", syntax.range);
  return add({&syntax, context_.new_column({"in_subquery", Type::boolean}),
              convert_columns(context_, std::move(rows), {&type, 1}),
              convert(std::move(value), type)});
}

bool Subqueries::gives(ColumnId column) const {
  return std::any_of(waiting_.begin(), waiting_.end(),
                     [&](const Waiting& subquery) { return subquery.result.id == column; });
}

bool Subqueries::depends_on_row(ColumnId column) const {
  return std::any_of(waiting_.begin(), waiting_.end(), [&](const Waiting& subquery) {
    if (subquery.result.id != column || !subquery.probe) return false;
    const std::vector<ColumnId> read = subquery.probe->columns_read();
    return std::any_of(read.begin(), read.end(),
                       [&](ColumnId id) { return !gives(id) || depends_on_row(id); });
  });
}

std::vector<Expr*> Subqueries::probes() {
  std::vector<Expr*> probes;
  for (Waiting& subquery : waiting_) {
    if (subquery.probe) probes.push_back(&*subquery.probe);
  }
  return probes;
}

void Subqueries::move_to(Subqueries& taken, std::span<const Expr> expressions) {
  std::set<ColumnId> read;
  const auto note = [&](const Expr& expression) {
    for (const ColumnId id : expression.columns_read()) read.insert(id);
  };
  std::for_each(expressions.begin(), expressions.end(), note);
  std::for_each(waiting_.rbegin(), waiting_.rend(), [&](const Waiting& subquery) {
    if (subquery.probe && read.contains(subquery.result.id)) note(*subquery.probe);
  });
  for (Waiting& subquery : std::exchange(waiting_, {})) {
    (read.contains(subquery.result.id) ? taken.waiting_ : waiting_).push_back(std::move(subquery));
  }
}

void Subqueries::look_up(Plan& input, Waiting subquery) {
  const SourceRange range = subquery.syntax->range;
  std::vector<Output> outputs = outputs_of(input.columns);
  const std::vector<PlanColumn> found = subquery.rows.columns;
  outputs.push_back(
      {{.kind = Expr::Kind::choice,
        .type = subquery.result.type,
        .arguments = {call_scalar(context_, "is null", {Expr::reference(found.front())}, range),
                      Expr::reference(subquery.unmatched->columns.back()),
                      Expr::reference(found.back())}},
       subquery.result.name});

  input = over(Plan::Kind::left_join, std::move(input));
  input.inputs.push_back(std::move(subquery.rows));
  std::vector<Expr>& keys = subquery.probe->arguments;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    add_condition(
        input,
        call_scalar(context_, "=", list_of(std::move(keys[i]), Expr::reference(found[i])), range));
  }
  inherit_columns(input);
  input = over(Plan::Kind::join, std::move(input));
  input.inputs.push_back(std::move(*subquery.unmatched));
  inherit_columns(input);
  input = project(context_, std::move(input), std::move(outputs));
  input.columns.back() = std::move(subquery.result);
}

void Subqueries::mark(Plan& input, Waiting subquery) {
  if (subquery.unmatched) return look_up(input, std::move(subquery));
  input = over(Plan::Kind::mark_join, std::move(input));
  input.columns.push_back(std::move(subquery.result));
  input.inputs.push_back(std::move(subquery.rows));
  input.expressions.push_back(std::move(*subquery.probe));
}

void Subqueries::attach_to_join(Plan& join) {
  for (Waiting& subquery : std::exchange(waiting_, {})) {
    if (subquery.probe) {
      if (input_that_supplies(join, *subquery.probe) == nullptr) raise(join);
      Plan& input = *input_that_supplies(join, *subquery.probe);
      mark(input, std::move(subquery));
    } else {
      join.inputs.push_back(std::move(subquery.rows));
    }
    inherit_columns(join);
  }
}

void Subqueries::attach_to_left_join(Plan& left_join) {
  for (Waiting& subquery : std::exchange(waiting_, {})) {
    if (subquery.probe) {
      Plan* side = input_that_supplies(left_join, *subquery.probe);
      if (side == nullptr) {
        fail(subquery.probe->range,
             subquery.unmatched ? "in the ON of an outer join, a subquery can read only one side"
                                : "in the ON of a LEFT JOIN, the value before IN (subquery) can "
                                  "read only one side");
      }
      mark(*side, std::move(subquery));
    } else {
      Plan& left = left_join.inputs.front();
      left = over(Plan::Kind::join, std::move(left));
      left.inputs.push_back(std::move(subquery.rows));
      inherit_columns(left);
    }
    inherit_columns(left_join);
  }
}

Plan Subqueries::attach_above(Plan plan) {
  if (empty()) return plan;
  Plan join = over(Plan::Kind::join, std::move(plan));
  attach_to_join(join);
  return join;
}

}  // namespace codims::binder
