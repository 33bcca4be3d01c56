// oneTBB's library is not instrumented. These stand before its entry points, and tell the thread
// sanitizer of the order that it promises and of no other: a task comes after its spawning and
// before the end of the wait for it. Tasks of one loop stay unordered, so their races are found.
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <cstdlib>

#include "tests/sanitize/thread/interposing.hpp"

namespace tbb::detail::r1 {
namespace {

using codims::testing::AtExit;
using codims::testing::original;

class SpawnedTask final : public d1::task {
 public:
  explicit SpawnedTask(d1::task& inner) : inner_(inner) {}

  d1::task* execute(d1::execution_data& data) override { return run(&d1::task::execute, data); }
  d1::task* cancel(d1::execution_data& data) override { return run(&d1::task::cancel, data); }

 private:
  // A task that throws is then cancelled, and so must stay.
  d1::task* run(d1::task* (d1::task::*step)(d1::execution_data&), d1::execution_data& data) {
    __tsan_acquire(this);
    d1::task* const next = (inner_.*step)(data);
    delete this;
    return next;
  }

  d1::task& inner_;
};

// Another thread runs the work that is given to a full arena.
struct ArenaWork final : d1::delegate_base {
  explicit ArenaWork(d1::delegate_base& work) : inner(work) {}

  bool operator()() const override {
    __tsan_acquire(&inner);
    const AtExit<__tsan_release> done{&inner};
    return inner();
  }

  d1::delegate_base& inner;
};

}  // namespace

void spawn(d1::task& task, d1::task_group_context& ctx) {
  static const auto real = original<void(d1::task&, d1::task_group_context&)>(spawn);
  auto* spawned = new SpawnedTask(task);
  __tsan_release(spawned);
  real(*spawned, ctx);
}

// Tasks count themselves off in oneTBB's headers, where the sanitizer sees it.
void execute_and_wait(d1::task& task, d1::task_group_context& ctx, d1::wait_context& pending,
                      d1::task_group_context& w_ctx) {
  static const auto real = original(execute_and_wait);
  const AtExit<__tsan_acquire> done{&pending.m_ref_count};
  real(task, ctx, pending, w_ctx);
}

void wait(d1::wait_context& pending, d1::task_group_context& ctx) {
  static const auto real = original<void(d1::wait_context&, d1::task_group_context&)>(wait);
  const AtExit<__tsan_acquire> done{&pending.m_ref_count};
  real(pending, ctx);
}

void execute(d1::task_arena_base& arena, d1::delegate_base& work) {
  static const auto real = original(execute);
  ArenaWork marked(work);
  __tsan_release(&work);
  const AtExit<__tsan_acquire> done{&work};
  real(arena, marked);
}

}  // namespace tbb::detail::r1
