#pragma once

#include <codims/registry.hpp>

#include "apps/tracing/field/vectors.hpp"

namespace codims::tracing {

void add_tally(Registry& registry);

// The flow of the trace that a column of `paths` comes from, or NULL.
Value flow_behind(const Plan& paths, const Registry& registry);

// Such as "x 0 to 1, y 0 to 2, z -1 to 1".
std::string bounds_as_text(const Box& bounds, int digits);

}  // namespace codims::tracing
