#pragma once

#include "engine/remote/work.hpp"
#include "engine/transport/caller.hpp"

namespace codims::jobs {

// Starts a task on a node, and gathers its packets. `done` runs on the caller's thread, with a
// result that is whole only if the reply is an answer. A garbled one comes as a failure.
Caller::CallId start_task(Caller& caller, const NodeAddress& node, std::uint64_t job,
                          const Work& work, std::function<void(const Reply&, TaskResult)> done);

}  // namespace codims::jobs
