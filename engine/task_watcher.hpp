#pragma once

#include <cstdint>
#include <string_view>

namespace codims {

// One try of a task on a node begins, or ends in one of three ways.
struct TaskEvent {
  enum class Kind : std::uint8_t { began, used, discarded, failed };

  Kind kind;
  std::uint64_t task;     // its retries and duplicates have the same number
  std::string_view node;  // its name
  double units = 0;       // of work in a used task; comparable within one query
};

// A Client that follows a grid's tasks as they run implements this too.
class TaskWatcher {
 public:
  virtual ~TaskWatcher() = default;

  // Called from any thread, while the dispatcher waits.
  virtual void watch(const TaskEvent& event) = 0;
};

}  // namespace codims
