#include "apps/tracing/field/parallel.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

namespace codims::tracing {

void for_ranges(std::size_t count, std::size_t grain,
                const std::function<void(std::size_t, std::size_t)>& work) {
  if (count <= grain) return work(0, count);
  using Range = tbb::blocked_range<std::size_t>;
  in_isolation([&] {
    tbb::parallel_for(Range(0, count, grain),
                      [&](const Range& range) { work(range.begin(), range.end()); });
  });
}

std::size_t thread_count() { return tbb::this_task_arena::max_concurrency(); }

void in_isolation(const std::function<void()>& work) { tbb::this_task_arena::isolate(work); }

}  // namespace codims::tracing
