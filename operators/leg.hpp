#pragma once

#include <codims/batch.hpp>
#include <codims/plan.hpp>

#include "operators/context.hpp"

namespace codims {

// A stretch of a loop, or of a stepper's waves, after which any process can go on. The loop's
// first input must give `Leg::rows`. A leg's length depends on nothing but its own fields.
struct Leg {
  const Plan* loop = nullptr;
  Batch rows;                   // the loop's input, or what the leg before left
  std::int64_t first_wave = 0;  // how many waves or rounds the legs before ran
  std::int64_t most_waves = 1;
  bool ends_with_rows = false;  // after the first wave of a stepper that gives any

  // Set as it runs.
  std::int64_t waves = 0;
  bool gave_rows = false;
  Batch left;  // empty if the loop has ended
};

inline Leg* leg_of(const Plan& loop, const Context& context) {
  return context.leg != nullptr && context.leg->loop == &loop ? context.leg : nullptr;
}

}  // namespace codims
