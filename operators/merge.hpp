#pragma once

#include <codims/operator.hpp>
#include <deque>
#include <functional>

// The ways to run a split's tasks on all threads. If tasks fail, each throws the error of the
// earliest, so the error does not depend on timing either.
namespace codims {

// Runs the current wave. `run` gets each task, on any thread, with its position in the wave.
void run_wave(Split& split, const std::function<void(Operator& task, std::size_t position)>& run);

// Runs all waves. `prepare` gets each batch on any thread, and what it returns is called in the
// order of the relation, one at a time.
void drain(Split& split, const std::function<std::function<void()>(const Batch&)>& prepare);

Batch collect(Split& split, const Schema& schema);

// The rows of a split in order, for a consumer that takes them at its own pace or stops early.
// It runs only a few tasks ahead.
class Merge {
 public:
  // A consumer that will most likely want all rows has all threads at work from the start.
  enum class Start : bool { slowly, at_once };
  explicit Merge(SplitPtr split, Start start = Start::slowly);

  // Up to `count` rows, in as many batches as they came in. None at the end.
  std::vector<Batch> next_rows(std::size_t count);

 private:
  struct Started {
    OperatorPtr task;  // null once it has ended
    std::deque<Batch> batches = {};
    std::exception_ptr failure = {};
  };

  bool start_tasks();
  Batch* front();

  SplitPtr split_;
  std::deque<Started> started_;
  std::size_t tasks_ahead_;
  bool in_wave_ = false;
  bool ended_ = false;
};

}  // namespace codims
