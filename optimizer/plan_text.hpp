#pragma once

#include <codims/plan.hpp>
#include <string>

// A plan's parts in words, for EXPLAIN and profiles.
namespace codims {

// Such as "Scan" or "Eddy".
std::string operator_name(const Plan& node, const Registry& registry);

// What the node does, in one line. It may be empty.
std::string describe(const Plan& node);
std::string describe(const Plan& node, const EddyStep& step);

}  // namespace codims
