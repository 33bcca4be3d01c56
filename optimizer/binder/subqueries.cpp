#include "optimizer/binder/subqueries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "optimizer/binder/calls.hpp"
#include "optimizer/binder/nodes.hpp"
#include "optimizer/binder/types.hpp"

namespace codims::binder {
namespace {

constexpr std::size_t max_subqueries = 64;

bool supplies(const Plan& plan, const Expr& expression) {
  const std::vector<ColumnId> read = expression.columns_read();
  return std::all_of(read.begin(), read.end(),
                     [&](ColumnId id) { return plan.find_column(id) != nullptr; });
}

Plan* input_that_supplies(Plan& node, const Expr& expression) {
  for (Plan& input : node.inputs) {
    if (supplies(input, expression)) return &input;
  }
  return nullptr;
}

// Puts a new join on top, and moves up the conditions that cannot be decided yet.
void raise(Plan& join) {
  std::vector<Expr> later;
  for (Expr& condition : std::exchange(join.expressions, {})) {
    (supplies(join, condition) ? join.expressions : later).push_back(std::move(condition));
  }
  join = over(Plan::Kind::join, std::move(join));
  join.expressions = std::move(later);
}

}  // namespace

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

Expr Subqueries::add_aggregate(std::string_view program, std::vector<Expr> arguments, Plan rows,
                               const ast::Expr& syntax) {
  Plan node = over(Plan::Kind::aggregate, std::move(rows));
  node.expressions =
      list_of(call_aggregate(Environment{context_}, {program, std::move(arguments), syntax.range}));
  const PlanColumn result = context_.new_column({"subquery", node.expressions.front().type});
  node.columns = {result};
  return add({&syntax, result, std::move(node)});
}

Expr Subqueries::add_scalar(Plan rows, const ast::Expr& syntax) {
  std::vector<Expr> value = list_of(Expr::reference(rows.columns.front()));
  return add_aggregate("single_value", std::move(value), std::move(rows), syntax);
}

Expr Subqueries::add_exists(Plan rows, const ast::Expr& syntax) {
  Expr count = add_aggregate("count", {}, limit(std::move(rows), 1), syntax);
  return call_scalar(context_, ">", list_of(std::move(count), Expr::constant(0)), syntax.range);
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

void Subqueries::mark(Plan& input, Waiting subquery) {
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
    gather_columns(join);
  }
}

void Subqueries::attach_to_left_join(Plan& left_join) {
  for (Waiting& subquery : std::exchange(waiting_, {})) {
    if (subquery.probe) {
      Plan* side = input_that_supplies(left_join, *subquery.probe);
      if (side == nullptr) {
        fail(subquery.probe->range,
             "in the ON of a LEFT JOIN, the value before IN (subquery) can read only one side");
      }
      mark(*side, std::move(subquery));
    } else {
      Plan& left = left_join.inputs.front();
      left = over(Plan::Kind::join, std::move(left));
      left.inputs.push_back(std::move(subquery.rows));
      gather_columns(left);
    }
    gather_columns(left_join);
  }
}

Plan Subqueries::attach_above(Plan plan) {
  if (empty()) return plan;
  Plan join = over(Plan::Kind::join, std::move(plan));
  attach_to_join(join);
  return join;
}

}  // namespace codims::binder
