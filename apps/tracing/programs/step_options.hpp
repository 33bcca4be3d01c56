#pragma once

#include <codims/value.hpp>

#include "apps/tracing/kernel/advance.hpp"

namespace codims::tracing {

// From the options "dt", "method", "tolerance" and "steps". Throws if one is wrong.
Course course_of(const Options& options);

// Sets "dt" and "steps", where they are missing, to what suits the flow.
void choose_steps(Options& options, const Dataset& dataset);

}  // namespace codims::tracing
