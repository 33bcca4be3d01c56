#pragma once

#include <codims/program.hpp>

namespace codims {

struct Leg;

// The loop around a stepper: each wave divides the state into tasks, and the state that they
// return, in their order, is the next wave's.
SplitPtr step_loop(std::unique_ptr<Stepper> stepper, SplitPtr input, const Schema& input_schema,
                   Leg* leg = nullptr);

}  // namespace codims
