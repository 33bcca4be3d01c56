#include "optimizer/join_graph.hpp"

#include <algorithm>
#include <codims/registry.hpp>
#include <numeric>

#include "optimizer/plan_edits.hpp"

namespace codims {
namespace {

// For each row.
constexpr double build_ns = 30;
constexpr double probe_ns = 8;
constexpr double pair_ns = 2;

constexpr double most_rows = 1e100;  // keeps products of many estimates finite

// Lower is better: first what removes rows, the cheapest first, and last what multiplies them.
double rank(const EddyStep& step) {
  return step.rows_out <= 1 ? (step.rows_out - 1.001) / step.cost_ns : step.rows_out;
}

}  // namespace

JoinGraph::JoinGraph(const Plan& join, const CostModel& costs, bool keep_written_order)
    : join_(join), costs_(costs), keep_written_order_(keep_written_order) {
  for (const Expr& condition : join.expressions) conditions_.push_back(analyze(condition));
}

JoinGraph::Inputs JoinGraph::inputs_read(const Expr& expression) const {
  const std::vector<ColumnId> ids = expression.columns_read();
  Inputs inputs;
  for (std::size_t input = 0; input < join_.inputs.size(); ++input) {
    const auto is_its = [&](ColumnId id) { return join_.inputs[input].find_column(id) != nullptr; };
    if (std::any_of(ids.begin(), ids.end(), is_its)) inputs.push_back(input);
  }
  return inputs;
}

bool JoinGraph::reads_just(const Expr& expression, std::size_t input) const {
  return inputs_read(expression) == Inputs{input};
}

JoinGraph::Condition JoinGraph::analyze(const Expr& expression) const {
  Condition condition{inputs_read(expression), costs_.cost_ns(expression) + 1,
                      costs_.selectivity(expression)};
  if (!is_deterministic(expression, costs_.registry())) {
    // It must be computed once for each row of the whole product.
    condition.reads.resize(join_.inputs.size());
    std::iota(condition.reads.begin(), condition.reads.end(), 0);
  } else if (expression.is_call_to("=") && condition.reads.size() > 1) {
    condition.form = Condition::equality;
    condition.first = inputs_read(expression.arguments[0]);
    condition.second = inputs_read(expression.arguments[1]);
    condition.matches = costs_.match_share(expression.arguments[0], expression.arguments[1]);
  } else if (expression.kind == Expr::Kind::call) {
    const auto& indexing = costs_.registry().scalar(expression.call).indexing;
    if (!indexing) return condition;
    Expr probing{.kind = Expr::Kind::all};
    Expr indexed{.kind = Expr::Kind::all};
    for (std::size_t i = 0; i < expression.arguments.size(); ++i) {
      const bool is_indexed = std::binary_search(indexing->indexed_arguments.begin(),
                                                 indexing->indexed_arguments.end(), i);
      (is_indexed ? indexed : probing).arguments.push_back(expression.arguments[i]);
    }
    condition.form = Condition::indexed;
    condition.first = inputs_read(probing);
    condition.second = inputs_read(indexed);
    condition.matches = indexing->matches_per_probe;
  }
  return condition;
}

bool JoinGraph::State::has(const Inputs& inputs) const {
  return std::all_of(inputs.begin(), inputs.end(),
                     [&](std::size_t input) { return joined[input]; });
}

JoinGraph::State JoinGraph::start(std::size_t streaming) const {
  State state{std::vector<bool>(join_.inputs.size()), std::vector<bool>(conditions_.size())};
  state.joined[streaming] = true;
  return state;
}

EddyStep JoinGraph::filter_step(std::size_t condition) const {
  return {.conditions = {static_cast<std::uint32_t>(condition)},
          .cost_ns = conditions_[condition].cost_ns,
          .rows_out = conditions_[condition].selectivity};
}

EddyStep JoinGraph::join_step(const State& state, std::size_t input) const {
  const double rows = join_.inputs[input].estimated_rows;
  const auto number = static_cast<std::uint32_t>(input);
  const auto looks_up = [&](const Inputs& probing, const Inputs& indexed) {
    return state.has(probing) && indexed.size() == 1 && indexed[0] == input;
  };
  EddyStep best{EddyStep::Kind::cross_join, number, {}, 1 + pair_ns * rows, rows};
  EddyStep hashed{EddyStep::Kind::hash_join, number, {}, probe_ns, rows};
  for (std::uint32_t i = 0; i < conditions_.size(); ++i) {
    const Condition& condition = conditions_[i];
    const bool forward = looks_up(condition.first, condition.second);
    if (state.applied[i] || condition.form == Condition::plain) continue;
    if (condition.form == Condition::indexed) {
      if (forward && (best.conditions.empty() || condition.matches < best.rows_out)) {
        best = {EddyStep::Kind::index_join, number, {i}, condition.cost_ns, condition.matches};
      }
    } else if (forward || looks_up(condition.second, condition.first)) {
      // The parts of a key are rarely independent, so the sharpest one speaks for all.
      hashed.conditions.push_back(i);
      hashed.rows_out = std::min(hashed.rows_out, rows * condition.matches);
    }
  }
  const bool use_hash =
      !hashed.conditions.empty() && (best.conditions.empty() || hashed.rows_out < best.rows_out);
  return use_hash ? hashed : best;
}

std::optional<EddyStep> JoinGraph::next_step(const State& state) const {
  std::optional<EddyStep> best;
  const auto consider = [&](EddyStep step) {
    if (!best || rank(step) < rank(*best)) best = std::move(step);
  };
  for (std::size_t i = 0; i < conditions_.size(); ++i) {
    if (state.applied[i] || !state.has(conditions_[i].reads)) continue;
    if (keep_written_order_) return filter_step(i);
    consider(filter_step(i));
  }
  for (std::size_t input = 0; input < join_.inputs.size(); ++input) {
    if (!state.joined[input]) consider(join_step(state, input));
  }
  return best;
}

void JoinGraph::take(EddyStep step, State& state, Order& order) const {
  for (const std::uint32_t condition : step.conditions) state.applied[condition] = true;
  if (step.kind != EddyStep::Kind::filter) {
    state.joined[step.input] = true;
    order.cost_ns += build_ns * join_.inputs[step.input].estimated_rows;
  }
  order.cost_ns += order.rows * (step.cost_ns + pair_ns * step.rows_out);
  order.rows = std::min(order.rows * step.rows_out, most_rows);
  order.steps.push_back(std::move(step));
}

JoinGraph::Order JoinGraph::order_from(std::size_t streaming) const {
  State state = start(streaming);
  Order order{.rows = join_.inputs[streaming].estimated_rows};
  while (std::optional<EddyStep> step = next_step(state)) take(std::move(*step), state, order);
  return order;
}

JoinGraph::Order JoinGraph::order_for_left_join() const {
  State state = start(0);
  Order order{.rows = join_.inputs[0].estimated_rows};
  take(join_step(state, 1), state, order);
  while (std::optional<EddyStep> step = next_step(state)) take(std::move(*step), state, order);
  order.rows = std::max(order.rows, join_.inputs[0].estimated_rows);
  return order;
}

}  // namespace codims
