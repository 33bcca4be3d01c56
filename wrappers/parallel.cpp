#include "wrappers/parallel.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

namespace codims {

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
  tbb::this_task_arena::isolate(
      [&] { tbb::parallel_for(std::size_t{0}, count, attempt, context); });
  if (failure) std::rethrow_exception(failure);
}

void for_blocks(std::size_t count, std::size_t block_size,
                const std::function<void(std::size_t, std::size_t)>& work) {
  for_each_index((count + block_size - 1) / block_size, [&](std::size_t block) {
    work(block * block_size, std::min(count, (block + 1) * block_size));
  });
}

}  // namespace codims
