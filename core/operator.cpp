#include <codims/operator.hpp>
#include <utility>

namespace codims {
namespace {

// Enough work to hide the cost of scheduling a task, and little enough to keep threads even.
constexpr std::size_t rows_per_task = 8 * batch_rows;

class OneBatch final : public Operator {
 public:
  explicit OneBatch(std::function<Batch()> make) : make_(std::move(make)) {}

  bool next(Batch& out) override {
    if (!make_) return false;
    out = std::exchange(make_, nullptr)();
    return !out.empty();
  }

 private:
  std::function<Batch()> make_;
};

class Slices final : public Operator {
 public:
  Slices(const Batch& rows, std::size_t begin)
      : rows_(rows), next_(begin), end_(std::min(begin + rows_per_task, rows.rows)) {}

  bool next(Batch& out) override {
    if (next_ == end_) return false;
    out = rows_.slice(next_, std::min(batch_rows, end_ - next_));
    next_ += out.rows;
    return true;
  }

 private:
  const Batch& rows_;
  std::size_t next_;
  std::size_t end_;
};

class Transform final : public Operator {
 public:
  Transform(OperatorPtr input, const std::function<Batch(const Batch&)>& transform)
      : input_(std::move(input)), transform_(transform) {}

  bool next(Batch& out) override {
    for (;;) {
      if (!input_->next(out)) return false;
      out = transform_(out);
      if (!out.empty()) return true;
    }
  }

 private:
  OperatorPtr input_;
  const std::function<Batch(const Batch&)>& transform_;
};

class NumberedTasks final : public Split {
 public:
  NumberedTasks(std::size_t count, std::function<OperatorPtr(std::size_t)> make)
      : count_(count), make_(std::move(make)) {}

  bool next_wave() override { return !std::exchange(started_, true); }
  OperatorPtr next_task() override { return next_ < count_ ? make_(next_++) : nullptr; }

 private:
  std::size_t count_;
  std::function<OperatorPtr(std::size_t)> make_;
  std::size_t next_ = 0;
  bool started_ = false;
};

class Later final : public Split {
 public:
  explicit Later(std::function<SplitPtr()> open) : open_(std::move(open)) {}

  bool next_wave() override {
    if (!split_) split_ = open_();
    return split_->next_wave();
  }
  OperatorPtr next_task() override { return split_->next_task(); }

 private:
  std::function<SplitPtr()> open_;
  SplitPtr split_;
};

class Wrapped final : public Split {
 public:
  Wrapped(SplitPtr input, std::function<OperatorPtr(OperatorPtr)> wrap)
      : input_(std::move(input)), wrap_(std::move(wrap)) {}

  bool next_wave() override { return input_->next_wave(); }
  OperatorPtr next_task() override {
    OperatorPtr task = input_->next_task();
    return task ? wrap_(std::move(task)) : nullptr;
  }

 private:
  SplitPtr input_;
  std::function<OperatorPtr(OperatorPtr)> wrap_;
};

}  // namespace

OperatorPtr task_of(std::function<Batch()> make) {
  return std::make_unique<OneBatch>(std::move(make));
}

SplitPtr split_pieces(std::size_t count, std::function<Batch(std::size_t)> make) {
  return std::make_unique<NumberedTasks>(count, [make = std::move(make)](std::size_t piece) {
    return task_of([&make, piece] { return make(piece); });
  });
}

SplitPtr split_rows(Batch rows) {
  const std::size_t count = (rows.rows + rows_per_task - 1) / rows_per_task;
  return std::make_unique<NumberedTasks>(count, [rows = std::move(rows)](std::size_t task) {
    return std::make_unique<Slices>(rows, task * rows_per_task);
  });
}

SplitPtr split_later(std::function<SplitPtr()> open) {
  return std::make_unique<Later>(std::move(open));
}

SplitPtr wrap_tasks(SplitPtr input, std::function<OperatorPtr(OperatorPtr)> wrap) {
  return std::make_unique<Wrapped>(std::move(input), std::move(wrap));
}

SplitPtr transform_batches(SplitPtr input, std::function<Batch(const Batch&)> transform) {
  return wrap_tasks(std::move(input), [transform = std::move(transform)](OperatorPtr task) {
    return std::make_unique<Transform>(std::move(task), transform);
  });
}

}  // namespace codims
