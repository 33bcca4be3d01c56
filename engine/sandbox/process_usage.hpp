#pragma once

#include <sys/types.h>

#include <cstddef>

namespace codims {

struct ProcessUsage {
  // Private memory, in swap too, with page tables and memfds. A memfd counts by what it holds while
  // it is open, and by the length that is mapped once it is closed.
  std::size_t memory = 0;
  std::size_t threads = 0;
};

// Zeros for a process that has ended.
ProcessUsage usage_of(pid_t pid);

}  // namespace codims
