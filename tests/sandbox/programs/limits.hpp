#pragma once

#include "engine/sandbox/sandbox.hpp"

namespace codims::testing {

inline constexpr SandboxLimits child_limits{
    .memory = 32 << 20, .cpu_time = std::chrono::seconds(1), .descriptors = 32, .threads = 24};

}  // namespace codims::testing
