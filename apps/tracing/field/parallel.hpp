#pragma once

#include <cstddef>
#include <functional>

namespace codims::tracing {

// Calls `work(begin, end)` on all threads, for ranges of about `grain` items that cover `count`.
// While it waits, the calling thread takes no other work, so the caller may hold a lock.
void for_ranges(std::size_t count, std::size_t grain,
                const std::function<void(std::size_t, std::size_t)>& work);

std::size_t thread_count();

// The same promise, for work that uses threads by itself.
void in_isolation(const std::function<void()>& work);

template <class Work>
void for_each_index(std::size_t count, std::size_t grain, const Work& work) {
  for_ranges(count, grain, [&work](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) work(i);
  });
}

}  // namespace codims::tracing
