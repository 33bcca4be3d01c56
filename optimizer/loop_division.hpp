#pragma once

#include <codims/plan.hpp>
#include <optional>
#include <vector>

namespace codims {

// How a loop's rows can be divided, so that each part goes through all rounds by itself.
struct LoopDivision {
  std::optional<std::size_t> key;        // rows that agree in this input column stay together
  std::vector<const Plan*> steps;        // the nodes of the body that change from round to round
  std::vector<const Plan*> side_inputs;  // what those read that is the same in every round
};

// Nothing if a row's future may depend on any other row.
std::optional<LoopDivision> divide_loop(const Plan& loop, const Registry& registry);

// Whether the node's rows for a part of that input are just that part of its rows.
bool divides_by_rows(const Plan& node, std::size_t input, const Registry& registry);

}  // namespace codims
