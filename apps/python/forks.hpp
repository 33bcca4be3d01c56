#pragma once

#include <functional>

// A child that is forked while oneTBB has threads may inherit one of their locks, and then waits
// for ever. So those threads are ended before each fork, and start again with the next query.
namespace codims::python {

// Throws in a child that was forked during a job, as the engine's threads could not be ended then.
void check_not_forked_midway();

// Every job must run through this. The GIL must not be held.
void run_between_forks(const std::function<void()>& job);

}  // namespace codims::python
