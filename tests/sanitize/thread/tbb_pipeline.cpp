// The order in a pipeline: an item passes its stages in turn, a serial stage takes one item at a
// time, and all of it lies between the call and its return.
#include <tbb/parallel_pipeline.h>

#include <array>
#include <cstdint>

#include "tests/sanitize/thread/interposing.hpp"

namespace tbb::detail::r1 {
namespace {

struct PipelineMarks {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::array<std::uint64_t, 251> items{};

  // An item may be a small number, which is no address to mark.
  void* of(void* item) { return &items[reinterpret_cast<std::uintptr_t>(item) % items.size()]; }
};

class MarkedStage final : public d1::base_filter {
 public:
  MarkedStage(d1::base_filter& inner, PipelineMarks& marks)
      : base_filter(inner.my_filter_mode), inner_(inner), marks_(marks) {}

  ~MarkedStage() override {
    __tsan_acquire(&marks_.end);
    inner_.~base_filter();
    deallocate_memory(&inner_);
  }

  void* operator()(void* item) override {
    take(item);
    const codims::testing::AtExit<__tsan_release> done{&marks_.end};
    if (is_serial()) __tsan_acquire(this);
    void* const result = inner_(item);
    if (is_serial()) __tsan_release(this);
    __tsan_release(marks_.of(result));
    return result;
  }

  void finalize(void* item) override {
    take(item);
    inner_.finalize(item);
    __tsan_release(&marks_.end);
  }

 private:
  void take(void* item) {
    inner_.my_pipeline = my_pipeline;  // which the first stage tells of the end of its input
    inner_.my_input_buffer = my_input_buffer;
    __tsan_acquire(&marks_.start);
    __tsan_acquire(marks_.of(item));
  }

  d1::base_filter& inner_;
  PipelineMarks& marks_;
};

// A copy of the tree that describes a pipeline, whose leaves make marked stages.
class MarkedStages final : public d1::filter_node {
 public:
  MarkedStages(const d1::filter_node& inner, PipelineMarks& marks) : inner_(inner), marks_(marks) {
    if (inner.left) left = make<MarkedStages>(*inner.left);
    if (inner.right) right = make<MarkedStages>(*inner.right);
  }

  d1::base_filter* create_filter() const override {
    d1::base_filter* stage = make<MarkedStage>(*inner_.create_filter());
    __tsan_release(&marks_.start);
    return stage;
  }

 private:
  template <class Marked, class Inner>
  Marked* make(Inner& inner) const {
    return new (allocate_memory(sizeof(Marked))) Marked(inner, marks_);
  }

  const d1::filter_node& inner_;
  PipelineMarks& marks_;
};

}  // namespace

void parallel_pipeline(task_group_context& group, std::size_t tokens,
                       const d1::filter_node& stages) {
  static const auto real = codims::testing::original(parallel_pipeline);
  PipelineMarks marks;
  real(group, tokens, MarkedStages(stages, marks));
}

}  // namespace tbb::detail::r1
