#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace codims {

// Threads for work that waits for the disk, which would starve a query's own. They start on demand.
class WorkerPool {
 public:
  using Task = std::function<void()>;

  explicit WorkerPool(std::size_t most_threads = usual_threads()) : most_threads_(most_threads) {}
  ~WorkerPool() { stop(); }

  static std::size_t usual_threads();

  // A task must not throw. It is dropped if the pool has stopped.
  void post(Task task);

  // Waits for the tasks that run, and drops the others.
  void stop();

 private:
  void work();

  std::size_t most_threads_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;
  std::vector<std::thread> threads_;
  std::size_t idle_ = 0;
  bool stopped_ = false;
};

}  // namespace codims
