#pragma once

#include <codims/batch.hpp>
#include <cstddef>
#include <functional>
#include <memory>

namespace codims {

// Produces the rows of one task. One thread at a time pulls it.
class Operator {
 public:
  virtual ~Operator() = default;

  // Puts at least one row in `out`, or returns false at the end.
  virtual bool next(Batch& out) = 0;
};

using OperatorPtr = std::unique_ptr<Operator>;

// A relation, divided into tasks. The tasks of one wave run at the same time on any threads, and
// a wave starts when the one before has finished. The relation's order is that of its tasks, so
// the division must not depend on the number of threads. A split outlives its tasks, and may be
// dropped early, as under a LIMIT.
class Split {
 public:
  virtual ~Split() = default;

  // Starts the first or next wave, or returns false at the end. No task is alive during the
  // call, so this is the place for shared work, which may itself use all threads.
  virtual bool next_wave() = 0;

  // Null at the end of the wave. Calls are serial, so the work belongs in the operator.
  virtual OperatorPtr next_task() = 0;
};

using SplitPtr = std::unique_ptr<Split>;

// A task of one batch, which may be empty. `make` runs when the task is pulled.
OperatorPtr task_of(std::function<Batch()> make);

// One wave of `count` tasks. `make` is called from several threads.
SplitPtr split_pieces(std::size_t count, std::function<Batch(std::size_t piece)> make);

// Rows that are already in memory.
SplitPtr split_rows(Batch rows);

// Calls `open` at the first wave, so that opening a plan does no heavy work.
SplitPtr split_later(std::function<SplitPtr()> open);

// Puts an operator on top of each task of the input.
SplitPtr wrap_tasks(SplitPtr input, std::function<OperatorPtr(OperatorPtr)> wrap);

// Maps each batch to another, which may be empty. `transform` is called from several threads.
SplitPtr transform_batches(SplitPtr input, std::function<Batch(const Batch&)> transform);

}  // namespace codims
