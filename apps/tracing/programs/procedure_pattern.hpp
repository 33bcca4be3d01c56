#pragma once

#include <codims/program.hpp>
#include <optional>

namespace codims::tracing {

// The parts of a loop that does nothing but trace particles. They point into its plan.
struct Procedure {
  const Plan* state = nullptr;  // the loop's input
  const Expr* trajectory = nullptr;
  std::vector<const Expr*> stop_conditions = {};  // over the state

  // Positions among the state's columns.
  std::size_t id = 0;
  std::size_t time = 0;
  std::size_t point = 0;
  std::vector<std::size_t> carried = {};  // handed on unchanged
};

// The loop's body must be a projection of one trajectory for each particle, over the particles'
// join with all cells and all velocities of one flow. Anything else might give other rows.
std::optional<Procedure> match_procedure(const Plan& loop, Runtime& runtime);

}  // namespace codims::tracing
