#pragma once

#include "apps/tracing/kernel/advance.hpp"

namespace codims::tracing {

// `advance` for the method rk45, one particle at a time and in float64. Each step of dt is made of
// as many Dormand-Prince steps as the tolerance calls for. Their length starts from dt each time,
// so a particle carries no more state than with the other methods.
void advance_adaptively(const FlowField& flow, const Course& course, std::span<Particle> particles,
                        std::span<Vec3> trails);

}  // namespace codims::tracing
