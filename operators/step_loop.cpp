#include "operators/step_loop.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "operators/leg.hpp"
#include "operators/merge.hpp"
#include "operators/selection.hpp"
#include "operators/staged_split.hpp"

namespace codims {
namespace {

class StepLoop {
 public:
  StepLoop(std::unique_ptr<Stepper> stepper, SplitPtr input, const Schema& input_schema, Leg* leg)
      : stepper_(std::move(stepper)),
        input_(std::move(input)),
        input_types_(types_of(input_schema)),
        leg_(leg) {}

  SplitPtr next_wave() {
    state_ = {};
    state_ = concatenate_alike(std::exchange(advanced_, {}));
    if (leg_ != nullptr && !go_on_with_leg()) return nullptr;
    while (state_.empty()) {
      const std::vector<Batch> parts = input_.next_rows(stepper_->cohort_rows());
      if (parts.empty()) return nullptr;
      const Batch cohort = Batch::concatenate(input_types_, parts);
      if (leg_ == nullptr) stepper_->review(cohort);
      state_ = stepper_->start(cohort);
    }
    wave_ = stepper_->plan_wave(state_);
    const std::size_t rows = std::clamp<std::size_t>(wave_.rows_per_task, 1, no_row);
    advanced_.resize((state_.rows + rows - 1) / rows);
    return split_pieces(advanced_.size(), [this, rows](std::size_t task) {
      const std::size_t begin = task * rows;
      Stepper::Advance advance =
          stepper_->advance(state_.slice(begin, std::min(rows, state_.rows - begin)), wave_);
      advanced_[task] = std::move(advance.state);
      if (!advance.output.empty()) gave_rows_ = true;
      return advance.output;
    });
  }

 private:
  // A leg is at most one cohort.
  bool go_on_with_leg() {
    if (leg_->waves == 0) {
      if (leg_->first_wave > 0) state_ = leg_->rows;
    } else {
      leg_->gave_rows = gave_rows_;
      if (state_.empty()) return false;
      if (leg_->waves == leg_->most_waves || (leg_->ends_with_rows && gave_rows_)) {
        leg_->left = state_;
        return false;
      }
    }
    ++leg_->waves;
    return true;
  }

  std::unique_ptr<Stepper> stepper_;
  Merge input_;
  std::vector<Type> input_types_;
  Leg* leg_;
  std::atomic<bool> gave_rows_ = false;
  Batch state_;
  Stepper::Wave wave_;
  std::vector<Batch> advanced_;  // each task writes its own
};

}  // namespace

SplitPtr step_loop(std::unique_ptr<Stepper> stepper, SplitPtr input, const Schema& input_schema,
                   Leg* leg) {
  auto loop = std::make_shared<StepLoop>(std::move(stepper), std::move(input), input_schema, leg);
  return split_stages([loop] { return loop->next_wave(); });
}

}  // namespace codims
