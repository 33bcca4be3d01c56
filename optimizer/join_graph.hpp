#pragma once

#include <codims/plan.hpp>
#include <optional>
#include <vector>

#include "optimizer/cost_model.hpp"

namespace codims {

// The inputs of a join, and the conditions that tie them together.
class JoinGraph {
 public:
  struct Order {
    std::vector<EddyStep> steps;
    double cost_ns = 0;
    double rows = 0;
  };

  // The inputs must have their estimates.
  JoinGraph(const Plan& join, const CostModel& costs, bool keep_written_order);

  // Streams one input, and then always takes the step that does most to remove rows for its cost.
  Order order_from(std::size_t streaming) const;

  // For a left join: the best way to find partners in the second input, and then the filters.
  Order order_for_left_join() const;

  // Whether an expression reads just that input.
  bool reads_just(const Expr& expression, std::size_t input) const;

 private:
  using Inputs = std::vector<std::size_t>;  // ascending

  struct Condition {
    Inputs reads;
    double cost_ns;
    double selectivity;
    // For an equality, what each side reads; for an indexed predicate, what the probing and the
    // indexed arguments read.
    enum { plain, equality, indexed } form = plain;
    Inputs first = {};
    Inputs second = {};
    double matches = 0;  // the share of all pairs, or for an indexed predicate the number per probe
  };

  struct State {
    std::vector<bool> joined;
    std::vector<bool> applied;
    bool has(const Inputs& inputs) const;
  };

  Inputs inputs_read(const Expr& expression) const;
  Condition analyze(const Expr& expression) const;
  State start(std::size_t streaming) const;
  EddyStep filter_step(std::size_t condition) const;
  EddyStep join_step(const State& state, std::size_t input) const;
  std::optional<EddyStep> next_step(const State& state) const;
  void take(EddyStep step, State& state, Order& order) const;

  const Plan& join_;
  const CostModel& costs_;
  bool keep_written_order_;
  std::vector<Condition> conditions_;
};

}  // namespace codims
