#include <fmt/core.h>

#include <algorithm>
#include <codims/text.hpp>

#include "optimizer/binder/expressions.hpp"
#include "optimizer/binder/grouping.hpp"
#include "optimizer/binder/queries.hpp"
#include "optimizer/binder/types.hpp"
#include "optimizer/binder/windows.hpp"

namespace codims::binder {
namespace {

constexpr std::size_t max_expressions = 10'000;  // in one list

bool is_made_of(const Expr& expression, std::span<const Output> outputs) {
  const auto is_it = [&](const Output& output) { return output.expression == expression; };
  if (std::any_of(outputs.begin(), outputs.end(), is_it)) return true;
  return !expression.is_column() &&
         std::all_of(expression.arguments.begin(), expression.arguments.end(),
                     [&](const Expr& argument) { return is_made_of(argument, outputs); });
}

class SelectBinder {
 public:
  SelectBinder(const Environment& environment, const ast::Select& select)
      : environment_(environment),
        context_(environment.context),
        select_(select),
        relations_(environment.outer),
        subqueries_(context_),
        grouping_(context_, relations_),
        windows_(environment, select.windows) {}

  void read_from() { plan_ = bind_from(environment_, select_.from, relations_); }

  void read(Plan input) {
    relations_.add({{}, input.columns});
    plan_ = over(Plan::Kind::join, std::move(input));
  }

  Plan finish(std::span<const ast::OrderItem> order) {
    if (std::max({select_.items.size(), select_.group_by.size(), order.size()}) > max_expressions) {
      throw Error(ErrorKind::resource,
                  fmt::format("a clause can list at most {} expressions", max_expressions), {},
                  select_.items.front().expression.range);
    }
    if (select_.where) {
      bind_where(*select_.where);
      subqueries_.attach_to_join(plan_);
      if (!correlated_.empty() && environment_.correlation->without_rows) {
        correlated_.clear();
        plan_ = over(Plan::Kind::join, limit(std::move(plan_), 0));
      }
    }
    if (!select_.group_by.empty()) subqueries_.share_repeats();
    bind_items();
    for (const ast::Expr& key : select_.group_by) bind_key(key);
    if (select_.having) having_ = as_condition(binder("HAVING", &grouping_).bind(*select_.having));
    for (const ast::OrderItem& item : order) bind_sort_key(item);
    show_correlated();

    if (!select_.group_by.empty() || select_.group_by_all || grouping_.calls_seen() > 0) {
      group();
    } else if (having_) {
      fail(having_->range, "HAVING needs GROUP BY or an aggregate",
           "a condition on rows belongs in WHERE");
    } else {
      plan_ = subqueries_.attach_above(std::move(plan_));
    }
    plan_ = windows_.build(std::move(plan_), outputs_);
    plan_ = project(context_, std::move(plan_), std::move(outputs_));
    if (select_.distinct) plan_ = distinct(context_, std::move(plan_));
    sort();
    return std::move(plan_);
  }

 private:
  ExpressionBinder binder(std::string_view clause, Grouping* grouping, Windows* windows = nullptr) {
    return {environment_,
            {clause, &relations_, &plan_, &subqueries_, grouping, select_.items, windows}};
  }

  void bind_where(const ast::Expr& condition) {
    ExpressionBinder where = binder("WHERE", nullptr);
    Correlation* correlation = environment_.correlation;
    const bool correlates = correlation != nullptr && correlation->select == &select_;
    const std::vector<ast::Expr>& sides = condition.operands;
    if (correlates && condition.kind == ast::Expr::Kind::all) {
      for (const ast::Expr& side : sides) bind_where(side);
      return;
    }
    const bool is_key = correlates && condition.kind == ast::Expr::Kind::operation &&
                        condition.names.front().text == "=";
    for (std::size_t outer = 0; is_key && outer < 2; ++outer) {
      if (!where.reads_only_outer(sides[outer])) continue;
      const Expr& key = correlated_.emplace_back(where.bind(sides[1 - outer]));
      correlation->outer_sides.push_back(&sides[outer]);
      // NULL matches nothing, so it must not count as one key with many rows.
      return add_condition(plan_,
                           call_scalar(context_, "=", {context_.copy(key), key}, condition.range));
    }
    add_condition(plan_, where.bind(condition));
  }

  // No LIMIT follows, so the order and what only it reads can go.
  void show_correlated() {
    if (correlated_.empty()) return;
    sort_keys_.clear();
    outputs_.resize(visible_);
    windows_.partition_all_by(correlated_);
    for (Expr& key : correlated_) {
      grouping_.add_key(key);
      outputs_.push_back({std::move(key), "key"});
    }
  }

  void bind_items() {
    ExpressionBinder items(
        environment_, {"SELECT", &relations_, &plan_, &subqueries_, &grouping_, {}, &windows_});
    const auto calls_seen = [&] { return grouping_.calls_seen() + windows_.calls_seen(); };
    for (const ast::SelectItem& item : select_.items) {
      const std::size_t calls_before = calls_seen();
      for (Output& output : items.bind_item(item)) outputs_.push_back(std::move(output));
      holds_aggregate_.resize(outputs_.size(), calls_seen() > calls_before);
      has_alias_.resize(outputs_.size(), !item.alias.text.empty());
    }
    visible_ = outputs_.size();
  }

  std::optional<std::size_t> output_at(const ast::Expr& syntax, std::string_view clause) const {
    if (syntax.kind != ast::Expr::Kind::literal || syntax.value.type() != Type::integer)
      return std::nullopt;
    const std::int64_t position = syntax.value.integer();
    if (position < 1 || static_cast<std::size_t>(position) > visible_) {
      fail(syntax.range,
           fmt::format("{} {} is no position in the result, whose columns are 1 to {}", clause,
                       position, visible_));
    }
    return position - 1;
  }

  std::optional<std::size_t> output_named(const std::optional<ast::Expr>& name) const {
    if (!name || name->kind != ast::Expr::Kind::name || name->names.size() != 1)
      return std::nullopt;
    const std::string& text = name->names.front().text;
    // As in SQLite, a name given with AS comes before one that a column brought along.
    const bool is_alias =
        std::any_of(select_.items.begin(), select_.items.end(),
                    [&](const ast::SelectItem& item) { return same_name(item.alias.text, text); });
    std::optional<std::size_t> found;
    for (std::size_t i = 0; i < visible_; ++i) {
      if (!same_name(outputs_[i].name, text) || (is_alias && !has_alias_[i])) continue;
      if (!found) found = i;
      if (!is_alias && outputs_[i].expression != outputs_[*found].expression) return std::nullopt;
    }
    return found;
  }

  void bind_key(const ast::Expr& syntax) {
    ExpressionBinder keys = binder("GROUP BY", nullptr);
    std::optional<std::size_t> output = output_at(syntax, "GROUP BY");
    const std::optional<ast::Expr> name = keys.as_name(syntax);
    if (name && relations_.find({}, name->names.front().text).empty()) output = output_named(name);
    if (!output) {
      grouping_.add_key(keys.bind(syntax));
    } else if (holds_aggregate_[*output]) {
      fail(syntax.range,
           fmt::format("cannot group by \"{}\", which holds an aggregate", outputs_[*output].name));
    } else {
      grouping_.add_key(outputs_[*output].expression, outputs_[*output].name);
    }
  }

  // What is not in the result becomes a hidden column.
  std::size_t output_for(Expr expression) {
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (outputs_[i].expression == expression) return i;
    }
    if (select_.distinct && !is_made_of(expression, outputs_)) {
      fail(expression.range, "with DISTINCT, ORDER BY can read only what is selected");
    }
    outputs_.push_back({std::move(expression), "sort_key"});
    return outputs_.size() - 1;
  }

  void bind_sort_key(const ast::OrderItem& item) {
    ExpressionBinder keys = binder("ORDER BY", &grouping_, &windows_);
    std::optional<std::size_t> output = output_at(item.expression, "ORDER BY");
    if (!output) output = output_named(keys.as_name(item.expression));
    if (!output) output = output_for(keys.bind(item.expression));
    require_order(outputs_[*output].expression.type, item.expression.range);
    sort_keys_.push_back(*output);
    order_.push_back({item.descending, item.nulls_first.value_or(!item.descending)});
  }

  // Without GROUP BY, what is selected beside the aggregates makes the keys.
  void add_implied_keys() {
    const auto varies = [&](ColumnId id) {
      return relations_.find(id) || subqueries_.depends_on_row(id);
    };
    for (std::size_t i = 0; i < visible_; ++i) {
      const std::vector<ColumnId> read = outputs_[i].expression.columns_read();
      if (!holds_aggregate_[i] && std::any_of(read.begin(), read.end(), varies)) {
        grouping_.add_key(outputs_[i].expression, outputs_[i].name);
      }
    }
    for (std::size_t i = 0; i < visible_; ++i) {
      if (!select_.group_by_all) grouping_.refuse_aggregate_of_keys(outputs_[i].expression);
      grouping_.add_keys_for(outputs_[i].expression);
    }
  }

  void group() {
    if (select_.group_by.empty()) add_implied_keys();
    grouping_.take_subqueries(subqueries_);
    for (Output& output : outputs_) grouping_.lift(output.expression);
    if (having_) grouping_.lift(*having_);
    for (Expr* read : windows_.expressions()) grouping_.lift(*read);
    for (Expr* probe : subqueries_.probes()) grouping_.lift(*probe);
    plan_ = grouping_.build(std::move(plan_));

    if (!having_ && subqueries_.empty()) return;
    plan_ = over(Plan::Kind::join, std::move(plan_));
    if (having_) add_condition(plan_, std::move(*having_));
    subqueries_.attach_to_join(plan_);
  }

  void sort() {
    if (sort_keys_.empty()) return;
    plan_ = over(Plan::Kind::sort, std::move(plan_));
    for (const std::size_t key : sort_keys_)
      plan_.expressions.push_back(Expr::reference(plan_.columns[key]));
    plan_.order = std::move(order_);
    if (plan_.columns.size() == visible_) return;
    std::vector<Output> shown = outputs_of(std::span(plan_.columns).first(visible_));
    plan_ = project(context_, std::move(plan_), std::move(shown));
  }

  const Environment& environment_;
  Context& context_;
  const ast::Select& select_;
  Relations relations_;
  Subqueries subqueries_;
  Grouping grouping_;
  Windows windows_;
  Plan plan_;
  std::vector<Expr> correlated_;  // this query's sides of its equalities with the one around it
  std::vector<Output> outputs_;   // the result's columns, and then those that only ORDER BY reads
  std::size_t visible_ = 0;
  std::vector<bool> holds_aggregate_;
  std::vector<bool> has_alias_;
  std::optional<Expr> having_;
  std::vector<std::size_t> sort_keys_;
  std::vector<SortOrder> order_;
};

}  // namespace

Plan bind_select(const Environment& environment, const ast::Select& select,
                 std::span<const ast::OrderItem> order) {
  SelectBinder binder(environment, select);
  binder.read_from();
  return binder.finish(order);
}

Plan bind_order(const Environment& environment, Plan input, std::span<const ast::OrderItem> order) {
  if (order.empty()) return input;
  const ast::Select everything{.items = {{{.kind = ast::Expr::Kind::star, .range = input.range}}}};
  SelectBinder binder(environment, everything);
  binder.read(std::move(input));
  return binder.finish(order);
}

}  // namespace codims::binder
