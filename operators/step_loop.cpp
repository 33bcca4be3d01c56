#include "operators/step_loop.hpp"

#include <algorithm>

#include "operators/merge.hpp"
#include "operators/staged_split.hpp"

namespace codims {
namespace {

class StepLoop {
 public:
  StepLoop(std::unique_ptr<Stepper> stepper, SplitPtr input, const Schema& input_schema)
      : stepper_(std::move(stepper)),
        input_(std::move(input)),
        input_types_(types_of(input_schema)) {}

  SplitPtr next_wave() {
    gather_state();
    while (state_.empty()) {
      const std::vector<Batch> cohort = input_.next_rows(stepper_->cohort_rows());
      if (cohort.empty()) return nullptr;
      state_ = stepper_->start(Batch::concatenate(input_types_, cohort));
    }
    wave_ = stepper_->plan_wave(state_);
    const std::size_t rows = std::clamp<std::size_t>(wave_.rows_per_task, 1, no_row);
    advanced_.resize((state_.rows + rows - 1) / rows);
    return split_pieces(advanced_.size(), [this, rows](std::size_t task) {
      const std::size_t begin = task * rows;
      Stepper::Advance advance =
          stepper_->advance(state_.slice(begin, std::min(rows, state_.rows - begin)), wave_);
      advanced_[task] = std::move(advance.state);
      return advance.output;
    });
  }

 private:
  void gather_state() {
    state_ = {};
    const auto some = std::find_if(advanced_.begin(), advanced_.end(),
                                   [](const Batch& part) { return !part.empty(); });
    if (some != advanced_.end()) {
      std::vector<Type> types;
      for (const Column& column : some->columns) types.push_back(column.type());
      state_ = Batch::concatenate(types, advanced_);
    }
    advanced_.clear();
  }

  std::unique_ptr<Stepper> stepper_;
  Merge input_;
  std::vector<Type> input_types_;
  Batch state_;
  Stepper::Wave wave_;
  std::vector<Batch> advanced_;  // each task writes its own
};

}  // namespace

SplitPtr step_loop(std::unique_ptr<Stepper> stepper, SplitPtr input, const Schema& input_schema) {
  auto loop = std::make_shared<StepLoop>(std::move(stepper), std::move(input), input_schema);
  return split_stages([loop] { return loop->next_wave(); });
}

}  // namespace codims
