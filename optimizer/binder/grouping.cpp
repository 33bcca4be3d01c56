#include "optimizer/binder/grouping.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <codims/text.hpp>

namespace codims::binder {

std::vector<PlanColumn> Grouping::add_aggregate(Expr call) {
  ++calls_seen_;
  const auto same = std::find(calls_.begin(), calls_.end(), call);
  if (same != calls_.end()) return results_[static_cast<std::size_t>(same - calls_.begin())];
  std::vector<PlanColumn>& columns = results_.emplace_back();
  for (const Field& field : call.call.result) columns.push_back(context_.new_column(field));
  calls_.push_back(std::move(call));
  return columns;
}

void Grouping::add_key(const Expr& key, const std::string& name) {
  if (column_of_key(key) != nullptr) return;
  const std::optional<Candidate> source =
      key.is_column() ? relations_.find(key.column) : std::nullopt;
  key_columns_.push_back(context_.new_column({source ? source->column->name : name, key.type}));
  keys_.push_back(key);
}

void Grouping::add_keys_for(const Expr& expression) {
  if (column_of_key(expression) != nullptr) return;
  if (expression.is_column() && relations_.find(expression.column)) add_key(expression);
  for (const Expr& argument : expression.arguments) add_keys_for(argument);
}

const PlanColumn* Grouping::record_field(std::string_view name) const {
  for (const std::vector<PlanColumn>& fields : results_) {
    for (const PlanColumn& field : fields) {
      if (fields.size() > 1 && same_name(field.name, name)) return &field;
    }
  }
  return nullptr;
}

const PlanColumn* Grouping::column_of_key(const Expr& expression) const {
  const auto key = std::find(keys_.begin(), keys_.end(), expression);
  return key == keys_.end() ? nullptr
                            : &key_columns_[static_cast<std::size_t>(key - keys_.begin())];
}

void Grouping::refuse_aggregate_of_keys(const Expr& expression) const {
  const std::vector<ColumnId> outside = expression.columns_read();
  for (std::size_t i = 0; i < calls_.size() && outside.size() > 1; ++i) {
    if (!std::binary_search(outside.begin(), outside.end(), results_[i].front().id)) continue;
    const std::vector<ColumnId> inside = calls_[i].columns_read();
    if (inside.empty() ||
        !std::includes(outside.begin(), outside.end(), inside.begin(), inside.end()))
      continue;
    fail(
        expression.range,
        fmt::format(
            "what {} reads also stands outside it, so each value would be a group of its own",
            calls_[i].call.program),
        fmt::format("write {}(...) OVER () for all rows, or say GROUP BY", calls_[i].call.program));
  }
}

void Grouping::lift(Expr& expression) {
  if (expression.kind == Expr::Kind::constant) return;
  const std::optional<Candidate> source =
      expression.is_column() ? relations_.find(expression.column) : std::nullopt;
  const bool is_subquery = expression.is_column() && below_.gives(expression.column);
  // A loop's variable and a scalar subquery are the same in all rows, so they split no group.
  if (source ? !source->relation->in_star
             : is_subquery && !below_.depends_on_row(expression.column))
    add_key(expression);

  if (const PlanColumn* key = column_of_key(expression)) {
    const SourceRange range = expression.range;
    expression = Expr::reference(*key);
    expression.range = range;
  } else if (is_subquery) {
    fail(expression.range, "this condition is neither a grouping key nor inside an aggregate");
  } else if (source) {
    fail(expression.range,
         fmt::format("the column \"{}\" is neither a grouping key nor inside an aggregate",
                     source->column->name),
         fmt::format("add it to GROUP BY, or write any_value({})", source->column->name));
  }
  for (Expr& argument : expression.arguments) lift(argument);
}

void Grouping::take_subqueries(Subqueries& all) {
  all.move_to(below_, keys_);
  all.move_to(below_, calls_);
}

Plan Grouping::build(Plan input) {
  Plan node = over(Plan::Kind::aggregate, below_.attach_above(std::move(input)));
  node.count = std::ssize(keys_);
  node.expressions = std::move(keys_);
  node.columns = std::move(key_columns_);
  for (std::size_t i = 0; i < calls_.size(); ++i) {
    node.expressions.push_back(std::move(calls_[i]));
    node.columns.insert(node.columns.end(), results_[i].begin(), results_[i].end());
  }
  return node;
}

}  // namespace codims::binder
