#include "wrappers/parallel.hpp"

#include <tbb/collaborative_call_once.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <codims/error.hpp>
#include <exception>
#include <mutex>
#include <utility>

namespace codims {
namespace {

// Shared work is isolated as a whole. Isolating its outermost loops again would shut out its
// helpers.
thread_local bool leads_shared_work = false;

class Leading {
 public:
  explicit Leading(bool leads) : before(std::exchange(leads_shared_work, leads)) {}
  Leading(const Leading&) = delete;
  Leading& operator=(const Leading&) = delete;
  ~Leading() { leads_shared_work = before; }

  const bool before;
};

}  // namespace

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work) {
  if (count == 1) return work(0);
  std::mutex mutex;
  std::exception_ptr failure;
  std::atomic<std::size_t> first_failed = count;
  const auto attempt = [&](std::size_t index) {
    if (index > first_failed) return;
    try {
      work(index);
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (index > first_failed) return;
      first_failed = index;
      failure = std::current_exception();
    }
  };
  // A cancelled outer task must not make this return with blocks left out.
  tbb::task_group_context context(tbb::task_group_context::isolated);
  const auto loop = [&] { tbb::parallel_for(std::size_t{0}, count, attempt, context); };
  if (const Leading inside(false); inside.before)
    loop();
  else
    tbb::this_task_arena::isolate(loop);
  if (failure) std::rethrow_exception(failure);
}

void for_blocks(std::size_t count, std::size_t block_size,
                const std::function<void(std::size_t, std::size_t)>& work) {
  for_each_index((count + block_size - 1) / block_size, [&](std::size_t block) {
    work(block * block_size, std::min(count, (block + 1) * block_size));
  });
}

struct SharedWork::State {
  std::function<void()> work;
  tbb::collaborative_once_flag once{};
  bool done = false;
};

SharedWork::SharedWork(std::function<void()> work) : state_(new State{std::move(work)}) {}
SharedWork::~SharedWork() = default;

void SharedWork::finish() {
  tbb::collaborative_call_once(state_->once, [this] {
    const Leading leading(true);
    state_->work();
    state_->done = true;
  });
  // oneTBB leaves the work out if the task that asked for it has been cancelled.
  if (!state_->done) throw Error(ErrorKind::cancelled, "the query was cancelled");
}

}  // namespace codims
