#pragma once

#include "engine/sandbox/sandbox.hpp"

namespace codims {

// From now on, every system call that a worker has no need of fails with EPERM.
void filter_system_calls(FileAccess access);

}  // namespace codims
