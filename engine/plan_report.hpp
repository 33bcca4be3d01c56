#pragma once

#include <codims/plan.hpp>
#include <string>

#include "engine/remote/grid_report.hpp"
#include "operators/profile.hpp"

namespace codims {

// A plan as an indented tree with its estimates, and with what a run measured if there was one.
std::string plan_as_text(const Plan& plan, const Registry& registry, const jobs::GridReport& grid,
                         Profile* measured = nullptr);

// A statement's run as one JSON object.
std::string run_as_json(std::string_view statement, double seconds, const Plan& plan,
                        const Registry& registry, const jobs::GridReport& grid, Profile& measured);

}  // namespace codims
