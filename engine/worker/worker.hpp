#pragma once

#include <codims/registry.hpp>

#include "engine/jobs/protocol.hpp"
#include "engine/sandbox/sandbox.hpp"

namespace codims::jobs {

// The argument that makes the program a worker.
inline constexpr std::string_view worker_argument = "node-worker";

SandboxLimits sandbox_limits(const WorkerSettings& settings);

// The whole life of a worker process: it enters the sandbox, and then runs one client's jobs, one
// after another, until its node ends it. No thread may have been started.
[[noreturn]] void run_worker(Registry registry);

}  // namespace codims::jobs
