#pragma once

#include <sys/types.h>

#include <chrono>

#include "engine/grid/private_files.hpp"

namespace codims {

// Stays with one process, even after its number has gone to another.
class ProcessHandle {
 public:
  // A process that is already gone counts as ended.
  explicit ProcessHandle(pid_t pid);

  void signal(int number) const;
  bool ends_within(std::chrono::milliseconds time) const;

 private:
  FileHandle handle_;
};

}  // namespace codims
