#pragma once

#include <chrono>
#include <deque>
#include <mutex>

#include "apps/web/server/json.hpp"
#include "engine/task_watcher.hpp"

namespace codims::web {

// The latest tries of tasks on nodes, by all queries of the server. Safe to use from any thread.
class TaskLog {
 public:
  void record(const TaskEvent& event, std::uint64_t query);

  // Times are in seconds since the log began.
  Json recent() const;

 private:
  struct Try {
    TaskEvent::Kind state;
    std::uint64_t task;
    std::uint64_t query;
    std::string node;
    double begin;
    double end = 0;
    double units = 0;
    bool duplicate = false;  // another try of its task was running when it began
  };

  double now() const;

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  mutable std::mutex mutex_;
  std::deque<Try> tries_;
};

}  // namespace codims::web
