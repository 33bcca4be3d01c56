#include "optimizer/binder/windows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <codims/text.hpp>

#include "optimizer/binder/expressions.hpp"
#include "optimizer/binder/types.hpp"

namespace codims::binder {
namespace {

constexpr std::size_t max_window_calls = 64;

struct WindowFunction {
  std::string_view name;
  Type::Kind result;  // `any` is the type of a first argument, which may be any expression
  std::size_t fewest_arguments = 0;
  std::size_t most_arguments = 0;
  std::string_view arguments = {};
};

constexpr std::array<WindowFunction, 11> window_functions = {{
    {"row_number", Type::integer},
    {"rank", Type::integer},
    {"dense_rank", Type::integer},
    {"percent_rank", Type::real},
    {"cume_dist", Type::real},
    {"ntile", Type::integer, 1, 1, "n"},
    {"lag", Type::any, 1, 3, "value[, n[, otherwise]]"},
    {"lead", Type::any, 1, 3, "value[, n[, otherwise]]"},
    {"first_value", Type::any, 1, 1, "value"},
    {"last_value", Type::any, 1, 1, "value"},
    {"nth_value", Type::any, 2, 2, "value, n"},
}};

const WindowFunction* find_window_function(std::string_view name) {
  for (const WindowFunction& function : window_functions) {
    if (same_name(function.name, name)) return &function;
  }
  return nullptr;
}

// Negative before the row, and infinite if it is unbounded.
double frame_offset(const Environment& environment, const ast::FrameEdge& edge, bool counts_rows) {
  if (edge.direction == 0) return 0;
  if (!edge.distance) return edge.direction * HUGE_VAL;
  const double distance = bind_constant(environment, *edge.distance, "the distance of a frame",
                                        counts_rows ? Type::integer : Type::real)
                              .real();
  if (!(distance >= 0)) fail(edge.distance->range, "the distance of a frame cannot be negative");
  return edge.direction * distance;
}

}  // namespace

bool is_window_function(std::string_view name) { return find_window_function(name) != nullptr; }

bool Windows::WindowCall::sorts_as(const WindowCall& other) const {
  const auto same = [](SortOrder a, SortOrder b) {
    return a.descending == b.descending && a.nulls_first == b.nulls_first;
  };
  return partition == other.partition && keys == other.keys &&
         std::equal(order.begin(), order.end(), other.order.begin(), same);
}

// A named window may add only to those before it.
ast::Window Windows::resolve(const ast::Window& window, std::span<const ast::Window> named) const {
  if (window.base.text.empty()) return window;
  const Context::Hold level = environment_.context.descend(1, window.range);
  std::vector<std::string> choices;
  for (const ast::Window& candidate : named) {
    if (!same_name(candidate.name.text, window.base.text)) {
      choices.push_back(candidate.name.text);
      continue;
    }
    ast::Window whole = resolve(candidate, named.first(choices.size()));
    if (!window.partition_by.empty() || (!window.order_by.empty() && !whole.order_by.empty()) ||
        (!window.frame.empty() && !whole.frame.empty())) {
      fail(window.range,
           fmt::format("only an ORDER BY or a frame that \"{}\" lacks can be added to it",
                       window.base.text));
    }
    if (!window.order_by.empty()) whole.order_by = window.order_by;
    if (!window.frame.empty()) {
      whole.frame = window.frame;
      whole.counts_rows = window.counts_rows;
    }
    return whole;
  }
  fail(window.base.range, fmt::format("no window is named \"{}\"", window.base.text),
       suggest(window.base.text, choices));
}

Type Windows::bind_function(const ast::Expr& syntax, ExpressionBinder& binder,
                            WindowCall& call) const {
  const ast::Name& name = syntax.names.front();
  const Registry& registry = environment_.context.registry();
  const WindowFunction* function = find_window_function(name.text);
  call.options.set("function", lower_case(name.text));
  if (syntax.distinct) fail(syntax.range, "DISTINCT cannot be used with OVER");
  if (function == nullptr) {
    if (registry.aggregates_named(name.text).empty()) {
      std::vector<std::string> choices;
      choices.reserve(std::size(window_functions) + registry.aggregates().size());
      for (const WindowFunction& known : window_functions) choices.emplace_back(known.name);
      for (const Program& known : registry.aggregates()) choices.push_back(known.name);
      fail(name.range, fmt::format("no window function or aggregate is named \"{}\"", name.text),
           suggest(name.text, choices));
    }
    Expr aggregate = binder.bind_aggregate_call(syntax);
    if (aggregate.call.result.size() > 1 || aggregate.call.options != Options())
      fail(syntax.range, fmt::format("the aggregate {} cannot be used with OVER", name.text));
    call.options.set("overload", aggregate.call.overload);
    call.arguments = std::move(aggregate.arguments);
    return aggregate.type;
  }

  std::span<const ast::Expr> given = syntax.operands;
  if (syntax.filter || given.size() < function->fewest_arguments ||
      given.size() > function->most_arguments) {
    fail(syntax.range, fmt::format("cannot call {} like this", name.text),
         fmt::format("it is called as {}({}) OVER (...)", function->name, function->arguments));
  }
  Type type = function->result;
  if (function->result == Type::any) {
    type = call.arguments.emplace_back(binder.bind(given.front())).type;
    given = given.subspan(1);
  }
  const std::int64_t n = given.empty() ? 1
                                       : bind_constant(environment_, given.front(),
                                                       "the n of " + name.text, Type::integer)
                                             .integer();
  const std::int64_t least = function->most_arguments == 3 ? 0 : 1;
  if (n < least)
    fail(given.front().range, fmt::format("the n of {} must be at least {}", name.text, least));
  call.options.set("n", n);
  if (given.size() == 2) {
    type = unify(type, call.arguments.emplace_back(binder.bind(given.back())).type,
                 "the value and its default", syntax.range);
    for (Expr& argument : call.arguments) argument = convert(std::move(argument), type);
  }
  return type;
}

void Windows::bind_frame(const ast::Window& window, WindowCall& call) const {
  const std::vector<ast::FrameEdge>& frame = window.frame;
  const double from =
      frame.empty() ? -HUGE_VAL : frame_offset(environment_, frame[0], window.counts_rows);
  const double to = frame.size() < 2 ? 0 : frame_offset(environment_, frame[1], window.counts_rows);
  if (from == HUGE_VAL || to == -HUGE_VAL ||
      (!frame.empty() && frame[0].direction > (frame.size() < 2 ? 0 : frame[1].direction)))
    fail(window.range, "this frame ends before it starts");
  const bool measures = std::any_of(frame.begin(), frame.end(), [](const ast::FrameEdge& edge) {
    return edge.distance.has_value();
  });
  if (measures && !window.counts_rows &&
      (call.keys.size() != 1 || !call.keys[0].type.is_number())) {
    fail(window.range, "a RANGE with a distance needs ORDER BY one number",
         "ROWS counts rows instead");
  }
  call.options.set("rows", window.counts_rows);
  call.options.set("from", from);
  call.options.set("to", to);
}

Expr Windows::add(const ast::Expr& syntax, ExpressionBinder& binder) {
  ++calls_seen_;
  WindowCall call{.range = syntax.range};
  const Type type = bind_function(syntax, binder, call);
  const Context::Hold repeat = environment_.context.visit(named_.data());
  const ast::Window window = resolve(*syntax.window, named_);
  const auto bind_key = [&](const ast::Expr& key) {
    Expr bound = binder.bind(key);
    require_order(bound.type, key.range);
    return bound;
  };
  for (const ast::Expr& key : window.partition_by) call.partition.push_back(bind_key(key));
  for (const ast::OrderItem& item : window.order_by) {
    call.keys.push_back(bind_key(item.expression));
    call.order.push_back({item.descending, item.nulls_first.value_or(!item.descending)});
  }
  bind_frame(window, call);

  for (const WindowCall& earlier : calls_) {
    if (earlier.sorts_as(call) && earlier.options == call.options &&
        earlier.arguments == call.arguments)
      return Expr::reference(earlier.result);
  }
  if (calls_.size() == max_window_calls) {
    throw Error(ErrorKind::resource,
                fmt::format("one SELECT can hold at most {} window functions", max_window_calls),
                {}, syntax.range);
  }
  call.result = environment_.context.new_column({call.options["function"].text(), type});
  return Expr::reference(calls_.emplace_back(std::move(call)).result);
}

void Windows::partition_all_by(std::span<const Expr> keys) {
  for (WindowCall& call : calls_)
    call.partition.insert(call.partition.end(), keys.begin(), keys.end());
}

std::vector<Expr*> Windows::expressions() {
  std::vector<Expr*> all;
  for (WindowCall& call : calls_) {
    for (std::vector<Expr>* list : {&call.partition, &call.keys, &call.arguments}) {
      for (Expr& expression : *list) all.push_back(&expression);
    }
  }
  return all;
}

// Makes a column of all that the calls read, so that sort and window see the same values.
Plan Windows::compute_inputs(Plan input, std::span<const Output> outputs) {
  std::vector<Output> kept;
  const auto keep = [&](const Expr& expression, const std::string& name) {
    const auto same = [&](const Output& output) { return output.expression == expression; };
    const auto position =
        static_cast<std::size_t>(std::find_if(kept.begin(), kept.end(), same) - kept.begin());
    if (position == kept.size()) kept.push_back({expression, name});
    return position;
  };
  for (const Output& output : outputs) {
    for (const ColumnId id : output.expression.columns_read()) {
      if (const PlanColumn* column = input.find_column(id))
        keep(Expr::reference(*column), column->name);
    }
  }
  std::vector<std::pair<Expr*, std::size_t>> computed;
  for (Expr* read : expressions()) {
    if (read->kind == Expr::Kind::constant) continue;
    computed.emplace_back(
        read, keep(*read, read->is_column() ? input.find_column(read->column)->name : "windowed"));
  }
  Plan plan = project(environment_.context, std::move(input), std::move(kept));
  for (const auto& [read, position] : computed) *read = Expr::reference(plan.columns[position]);
  return plan;
}

Plan Windows::build(Plan input, std::span<const Output> outputs) {
  if (calls_.empty()) return input;
  Plan plan = compute_inputs(std::move(input), outputs);
  // The first call comes last, so that the rows come out in its order.
  for (auto call = calls_.rbegin(); call != calls_.rend(); ++call) {
    std::vector<Expr> expressions = call->partition;
    expressions.insert(expressions.end(), call->keys.begin(), call->keys.end());
    if (!expressions.empty() && (call == calls_.rbegin() || !call->sorts_as(call[-1]))) {
      plan = over(Plan::Kind::sort, std::move(plan));
      plan.expressions = expressions;
      plan.order.resize(call->partition.size());
      plan.order.insert(plan.order.end(), call->order.begin(), call->order.end());
    }
    expressions.insert(expressions.end(), call->arguments.begin(), call->arguments.end());
    plan = over(Plan::Kind::table, std::move(plan));
    plan.call = {"over", call->options};
    plan.call.options.set("partition_keys", call->partition.size());
    plan.expressions = std::move(expressions);
    plan.order = call->order;
    plan.columns.push_back(call->result);
    plan.range = call->range;
  }
  return plan;
}

}  // namespace codims::binder
