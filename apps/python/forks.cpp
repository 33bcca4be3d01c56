#include "apps/python/forks.hpp"

#include <pthread.h>
#include <tbb/global_control.h>

#include <codims/error.hpp>
#include <future>
#include <mutex>

namespace codims::python {
namespace {

struct EngineThreads {
  std::mutex mutex;
  std::size_t jobs = 0;
  bool forked_midway = false;
  tbb::task_scheduler_handle scheduler;  // keeps the threads from the first job to the next fork
};

EngineThreads& engine_threads();

void before_fork() {
  EngineThreads& threads = engine_threads();
  threads.mutex.lock();
  // This fails only if another library uses oneTBB too, and those threads are its own affair.
  if (threads.jobs == 0 && threads.scheduler) tbb::finalize(threads.scheduler, std::nothrow);
}

void after_fork_in_parent() { engine_threads().mutex.unlock(); }

void after_fork_in_child() {
  engine_threads().forked_midway = engine_threads().jobs > 0;
  engine_threads().mutex.unlock();
}

// It is never destroyed, since a process may fork as it ends.
EngineThreads& engine_threads() {
  static EngineThreads* const threads = [] {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    return new EngineThreads;
  }();
  return *threads;
}

}  // namespace

void check_not_forked_midway() {
  if (!engine_threads().forked_midway) return;
  throw Error(ErrorKind::resource, "this process was forked while its parent ran a query",
              "fork between queries, or use the \"spawn\" method of multiprocessing");
}

void run_between_forks(const std::function<void()>& job) {
  EngineThreads& threads = engine_threads();
  std::unique_lock lock(threads.mutex);
  if (!threads.scheduler) threads.scheduler = tbb::task_scheduler_handle(tbb::attach());
  // A thread holds on to oneTBB until it has ended, which joining one of Python's does not await.
  std::future<void> outcome = std::async(std::launch::async, job);
  ++threads.jobs;
  lock.unlock();
  outcome.wait();
  lock.lock();
  --threads.jobs;
  outcome.get();
}

}  // namespace codims::python
