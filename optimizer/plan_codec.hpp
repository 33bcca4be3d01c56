#pragma once

#include <codims/plan.hpp>
#include <string>
#include <string_view>

namespace codims {

// A plan as little-endian bytes with a version, for another process. A handle among its constants
// must be of a type that can be encoded.
std::string encode_plan(const Plan& plan);
Plan decode_plan(std::string_view bytes, const Registry& registry);

}  // namespace codims
