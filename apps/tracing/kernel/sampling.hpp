#pragma once

#include "apps/tracing/field/flow_field.hpp"

namespace codims::tracing {

// FlowField::sample in float32, and many times faster where each point is near the one before it,
// as along a path.
void sample_in_order(const FlowField& flow, std::span<const Vec3> points,
                     std::span<const double> times, std::span<Vec3> values,
                     std::span<Flow::Sample> outcomes);

}  // namespace codims::tracing
