#include "operators/merge.hpp"

#include <tbb/parallel_for_each.h>
#include <tbb/task_arena.h>

#include <codims/error.hpp>
#include <utility>

#include "core/pipeline.hpp"

namespace codims {
namespace {

// A task that is not next in order stops after this many rows, which bounds the memory of one
// that multiplies its input.
constexpr std::size_t most_rows_ahead = std::size_t{1} << 19;

std::size_t most_tasks_ahead() {
  return 2 * static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()) + 2;
}

// Drops the task if it ends.
template <class Keep>
void run_ahead(OperatorPtr& task, std::size_t most_rows, Keep keep) {
  Batch batch;
  for (std::size_t rows = 0; rows < most_rows; rows += batch.rows) {
    if (!task->next(batch)) return task.reset();
    keep(batch);
  }
}

struct Job {
  OperatorPtr task;
  std::size_t position;
  std::vector<std::function<void()>> deliveries = {};
};

using Stage = std::function<void(Job&)>;

void run_jobs(Split& split, const Stage& anywhere, const Stage& in_order) {
  std::deque<OperatorPtr> early;
  while (early.size() < 2 && (early.empty() || early.back())) early.push_back(split.next_task());
  // A loop may have a million waves of one small task, too short to wake other threads for.
  if (!early.back()) {
    if (!early.front()) return;
    Job job{std::move(early.front()), 0};
    anywhere(job);
    return in_order(job);
  }

  std::size_t position = 0;
  const auto start = [&]() -> std::optional<Job> {
    OperatorPtr task = position < early.size() ? std::move(early[position]) : split.next_task();
    if (!task) return std::nullopt;
    return Job{std::move(task), position++};
  };
  run_pipeline(most_tasks_ahead(), start, anywhere, in_order);
}

}  // namespace

void run_wave(Split& split, const std::function<void(Operator&, std::size_t)>& run) {
  run_jobs(
      split, [&](Job& job) { run(*std::exchange(job.task, nullptr), job.position); }, [](Job&) {});
}

void drain(Split& split, const std::function<std::function<void()>(const Batch&)>& prepare) {
  const Stage ahead = [&](Job& job) {
    run_ahead(job.task, most_rows_ahead,
              [&](const Batch& batch) { job.deliveries.push_back(prepare(batch)); });
  };
  const Stage deliver = [&](Job& job) {
    for (auto& delivery : job.deliveries) std::exchange(delivery, nullptr)();
    if (job.task) run_ahead(job.task, SIZE_MAX, [&](const Batch& batch) { prepare(batch)(); });
  };
  while (split.next_wave()) run_jobs(split, ahead, deliver);
}

Batch collect(Split& split, const Schema& schema) {
  std::vector<Batch> parts;
  std::size_t rows = 0;
  drain(split, [&](const Batch& batch) {
    return [&, batch] {
      parts.push_back(batch);
      rows += batch.rows;
      if (rows >= no_row) {
        throw Error(ErrorKind::resource, "a relation held in memory may have 4 billion rows");
      }
    };
  });
  // Column by column, so that the parts are freed as the whole grows.
  Batch whole{{}, rows};
  for (std::size_t column = 0; column < schema.size(); ++column) {
    std::vector<Column> pieces;
    pieces.reserve(parts.size());
    for (Batch& part : parts) pieces.push_back(std::move(part.columns[column]));
    whole.columns.push_back(Column::concatenate(schema[column].type, pieces));
  }
  return whole;
}

Merge::Merge(SplitPtr split, Start start)
    : split_(std::move(split)), tasks_ahead_(start == Start::slowly ? 1 : most_tasks_ahead()) {}

std::vector<Batch> Merge::next_rows(std::size_t count) {
  std::vector<Batch> batches;
  while (count > 0) {
    Batch* batch = front();
    if (batch == nullptr) break;
    batches.push_back(batch->slice(0, std::min(count, batch->rows)));
    const std::size_t taken = batches.back().rows;
    count -= taken;
    *batch = batch->slice(taken, batch->rows - taken);
    if (batch->empty()) started_.front().batches.pop_front();
  }
  return batches;
}

Batch* Merge::front() {
  while (!started_.empty() || start_tasks()) {
    Started& first = started_.front();
    if (!first.batches.empty()) return &first.batches.front();
    if (first.failure) std::rethrow_exception(first.failure);
    if (first.task) {
      run_ahead(first.task, 1, [&](const Batch& batch) { first.batches.push_back(batch); });
    } else {
      started_.pop_front();
    }
  }
  return nullptr;
}

bool Merge::start_tasks() {
  while (started_.empty()) {
    if (!in_wave_) {
      ended_ = ended_ || !split_->next_wave();
      if (ended_) return false;
      in_wave_ = true;
    }
    while (in_wave_ && started_.size() < tasks_ahead_) {
      OperatorPtr task = split_->next_task();
      in_wave_ = task != nullptr;
      if (task) started_.push_back({std::move(task)});
    }
  }
  // The first task runs a batch at a time, as the consumer may want only a few rows.
  if (tasks_ahead_ > 1) {
    tbb::parallel_for_each(started_, [](Started& started) {
      started.failure = exception_from([&] {
        run_ahead(started.task, most_rows_ahead,
                  [&](const Batch& batch) { started.batches.push_back(batch); });
      });
    });
  }
  tasks_ahead_ = std::min(2 * tasks_ahead_, most_tasks_ahead());
  return true;
}

}  // namespace codims
