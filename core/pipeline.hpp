#pragma once

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <exception>
#include <memory>
#include <optional>
#include <type_traits>

namespace codims {

// An exception that reached oneTBB would leak the items that wait their turn in a pipeline. It
// would also cancel the parallel loops inside other tasks, which would go on with half-filled
// results. Isolation keeps a thread that waits in such a loop from starting a second task on top.
template <class Work>
std::exception_ptr exception_from(const Work& work) {
  try {
    tbb::this_task_arena::isolate(work);
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

// Takes items until `take` gives none, calls `work` on each on any thread, and `deliver` on each in
// the order of taking. The first failure in that order is thrown, once the items before it are
// delivered and all others are freed.
template <class Take, class Work, class Deliver>
void run_pipeline(std::size_t most_at_once, Take take, Work work, Deliver deliver) {
  struct Slot {
    std::invoke_result_t<Take> item;
    std::exception_ptr failure;
  };
  using SlotPtr = std::shared_ptr<Slot>;
  std::atomic<bool> stopping = false;
  std::exception_ptr failure;
  const auto attempt = [&](Slot& slot, const auto& stage) {
    if (!slot.failure) slot.failure = exception_from(stage);
    if (slot.failure) stopping = true;
  };
  const auto first = [&](tbb::flow_control& flow) {
    auto slot = std::make_shared<Slot>();
    if (!stopping) attempt(*slot, [&] { slot->item = take(); });
    if (!slot->item && !slot->failure) flow.stop();
    return slot;
  };
  const auto second = [&](SlotPtr slot) {
    attempt(*slot, [&] { work(*slot->item); });
    return slot;
  };
  const auto third = [&](const SlotPtr& slot) {
    if (failure) return;
    attempt(*slot, [&] { deliver(*slot->item); });
    failure = slot->failure;
  };
  using Mode = tbb::filter_mode;
  tbb::task_group_context group(tbb::task_group_context::isolated);
  tbb::parallel_pipeline(most_at_once,
                         tbb::make_filter<void, SlotPtr>(Mode::serial_in_order, first) &
                             tbb::make_filter<SlotPtr, SlotPtr>(Mode::parallel, second) &
                             tbb::make_filter<SlotPtr, void>(Mode::serial_in_order, third),
                         group);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace codims
