#include <algorithm>
#include <codims/registry.hpp>
#include <numeric>
#include <utility>

#include "optimizer/join_graph.hpp"
#include "optimizer/passes.hpp"
#include "optimizer/plan_edits.hpp"

namespace codims {
namespace {

constexpr std::size_t most_streams_tried = 8;
constexpr std::size_t most_filters_routed = 64;

class Orderer {
 public:
  Orderer(CostModel& costs, bool keep_written_order)
      : costs_(costs), keep_written_order_(keep_written_order) {}

  void visit(Plan& plan) {
    if (plan.kind == Plan::Kind::loop_input) plan.estimated_rows = loop_rows_;
    for (Plan& input : plan.inputs) {
      if (plan.kind == Plan::Kind::loop) loop_rows_ = plan.inputs[0].estimated_rows;
      visit(input);
    }
    if (plan.kind == Plan::Kind::join || plan.kind == Plan::Kind::left_join) bundle_filters(plan);
    if (plan.kind == Plan::Kind::join) {
      order(plan);
    } else if (plan.kind == Plan::Kind::left_join) {
      adopt(plan, graph_of(plan).order_for_left_join());
    } else {
      costs_.estimate(plan);
    }
  }

 private:
  JoinGraph graph_of(const Plan& join) const { return {join, costs_, keep_written_order_}; }

  // Choosing among steps takes time with the square of their number, so a long tail is one step.
  void bundle_filters(Plan& join) const {
    if (join.expressions.size() <= most_filters_routed) return;
    const auto may_join = [&](const Expr& condition) {
      return join.inputs.size() > 1 && condition.kind == Expr::Kind::call &&
             (condition.is_call_to("=") || costs_.registry().scalar(condition.call).indexing);
    };
    Expr tail{.kind = Expr::Kind::all, .type = Type::boolean};
    for (Expr& condition : std::exchange(join.expressions, {})) {
      const bool routed = join.expressions.size() < most_filters_routed || may_join(condition);
      (routed ? join.expressions : tail.arguments).push_back(std::move(condition));
    }
    if (!tail.arguments.empty()) join.expressions.push_back(std::move(tail));
  }

  void order(Plan& join) {
    if (join.inputs.size() > 1) {
      const auto streaming = join.inputs.begin() + static_cast<std::ptrdiff_t>(best_stream(join));
      std::rotate(join.inputs.begin(), streaming, streaming + 1);
      filter_small_inputs_early(join);
      absorb_filter_of_stream(join);
    }
    adopt(join, graph_of(join).order_from(0));
  }

  // In a loop, the input that changes streams, so that the others are indexed only once.
  std::size_t best_stream(const Plan& join) const {
    std::vector<std::size_t> largest(join.inputs.size());
    std::iota(largest.begin(), largest.end(), 0);
    for (const std::size_t input : largest) {
      if (join.inputs[input].reads_loop_input()) return input;
    }
    if (largest.size() > most_streams_tried) {
      std::stable_sort(largest.begin(), largest.end(), [&](std::size_t a, std::size_t b) {
        return join.inputs[a].estimated_rows > join.inputs[b].estimated_rows;
      });
      largest.resize(most_streams_tried);
    }
    const JoinGraph graph = graph_of(join);
    std::vector<double> costs(largest.size());
    std::transform(largest.begin(), largest.end(), costs.begin(),
                   [&](std::size_t input) { return graph.order_from(input).cost_ns; });
    return largest[std::min_element(costs.begin(), costs.end()) - costs.begin()];
  }

  // A costly condition on one indexed input is still here. It goes below the join if that input
  // has fewer rows than would reach the condition in the eddy.
  void filter_small_inputs_early(Plan& join) {
    const JoinGraph graph = graph_of(join);
    std::vector<std::size_t> target(join.expressions.size(), 0);
    double rows = join.inputs[0].estimated_rows;
    for (const EddyStep& step : graph.order_from(0).steps) {
      for (std::size_t input = 1; input < join.inputs.size(); ++input) {
        if (step.kind != EddyStep::Kind::filter) break;
        const Expr& condition = join.expressions[step.conditions[0]];
        if (join.inputs[input].estimated_rows <= rows && graph.reads_just(condition, input) &&
            is_deterministic(condition, costs_.registry())) {
          target[step.conditions[0]] = input;
        }
      }
      rows *= step.rows_out;
    }
    std::vector<std::vector<Expr>> conditions(join.inputs.size());
    for (std::size_t i = 0; i < target.size(); ++i) {
      conditions[target[i]].push_back(std::move(join.expressions[i]));
    }
    join.expressions = std::move(conditions[0]);
    for (std::size_t input = 1; input < join.inputs.size(); ++input) {
      if (conditions[input].empty()) continue;
      filter_by(join.inputs[input], std::move(conditions[input]));
      order(join.inputs[input]);
    }
  }

  // The stream's own filters then compete with the joins in one eddy.
  void absorb_filter_of_stream(Plan& join) const {
    Plan& stream = join.inputs[0];
    const auto deterministic = [&](const Expr& c) {
      return is_deterministic(c, costs_.registry());
    };
    if (stream.kind != Plan::Kind::join || stream.inputs.size() != 1 ||
        !std::all_of(stream.expressions.begin(), stream.expressions.end(), deterministic)) {
      return;
    }
    join.expressions.insert(join.expressions.begin(), stream.expressions.begin(),
                            stream.expressions.end());
    replace_by_input(stream);
  }

  static void adopt(Plan& join, JoinGraph::Order order) {
    join.steps = std::move(order.steps);
    join.estimated_rows = order.rows;
    for (const EddyStep& step : join.steps) {
      if (step.kind != EddyStep::Kind::hash_join) continue;
      for (const std::uint32_t condition : step.conditions) {
        std::vector<Expr>& sides = join.expressions[condition].arguments;
        if (!reads_only(sides[1], join.inputs[step.input])) std::swap(sides[0], sides[1]);
      }
    }
  }

  CostModel& costs_;
  bool keep_written_order_;
  double loop_rows_ = 0;
};

}  // namespace

void order_joins(Plan& plan, CostModel& costs, bool keep_written_order) {
  Orderer(costs, keep_written_order).visit(plan);
}

}  // namespace codims
