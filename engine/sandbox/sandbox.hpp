#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

// A worker is started as a `WorkerProcess`, and then calls `enter_sandbox`. Both take the limits.
namespace codims {

struct SandboxLimits {
  // Mapped files and the untouched part of thread stacks are free. An allocation fails once the
  // total asked for is past this by more than a stack for each of `threads`. `WorkerProcess` kills
  // a worker that has touched more than this.
  std::size_t memory = std::size_t{1} << 30;

  // Of all threads, over the worker's whole life, ending in SIGXCPU. Zero sets no limit.
  std::chrono::seconds cpu_time{0};

  std::size_t descriptors = 256;
  std::size_t threads = 64;  // at a time, the main one included
};

enum class FileAccess : bool { none, listed };

// Confines this process for good. Call it before starting threads or loading plug-ins, whose
// constructors run as they load. If it throws, the process must end.
//
// The process can then start threads, use the descriptors that it has or is sent, make memfds, and
// read or map the files in `readable`, those under the folders there, the system's libraries, and
// the few files that tell its own memory use. A link is followed only to such a file. It cannot
// make sockets, write or create files, run programs, fork, or signal or trace other processes:
// those calls fail with EPERM or EACCES. It can still learn the size and dates of a file whose path
// it guesses.
//
// Only Landlock can tell one path from another. On a kernel without it the result is `none`, and
// no file at all can be opened: the worker cannot load plug-ins, and reads only what it is sent.
[[nodiscard]] FileAccess enter_sandbox(const std::vector<std::string>& readable,
                                       const SandboxLimits& limits);

}  // namespace codims
