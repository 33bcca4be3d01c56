#pragma once

#include "apps/tracing/kernel/advance.hpp"

namespace codims::tracing {

// FlowField::sample in float32, and many times faster where each point is near the one before it,
// as along a line.
void sample_in_order(const FlowField& flow, std::span<const Vec3> points,
                     std::span<const double> times, std::span<Vec3> values,
                     std::span<Flow::Sample> outcomes);

// The same, at sites in the flow's domain. Leaves the values alone of those that have no cell.
void sample_at_sites(const FlowField& flow, std::span<const CellSite> sites,
                     std::span<const double> times, std::span<Vec3> values);

}  // namespace codims::tracing
