#include "operators/router.hpp"

#include <algorithm>

namespace codims {
namespace {

constexpr double exploring_share = 0.02;     // of the eddy's time, for all steps together
constexpr std::int64_t fewest_batches = 32;  // between two trials of a step
constexpr std::int64_t most_batches = 256;  // after which a trial takes just the rows it can afford
constexpr double fewest_trial_rows = 16;
constexpr double fastest_learning = 0.4;  // the weight of one measurement

}  // namespace

Router::Router(std::span<const EddyStep> steps) {
  for (const EddyStep& step : steps) {
    estimates_.push_back({std::max(step.cost_ns, 0.1), step.rows_out, false, -fewest_batches});
  }
}

std::size_t Router::lowest_rank(std::span<const std::size_t> candidates) const {
  // A step that removes nothing still counts as removing a little, so that cheap ones go first.
  const auto rank = [&](std::size_t step) {
    return (estimates_[step].pass_rate - 1.001) / estimates_[step].cost_ns;
  };
  return *std::min_element(candidates.begin(), candidates.end(),
                           [&](std::size_t a, std::size_t b) { return rank(a) < rank(b); });
}

std::size_t Router::best(std::span<const std::size_t> candidates) const {
  const std::lock_guard lock(mutex_);
  return lowest_rank(candidates);
}

std::optional<Router::Trial> Router::explore(std::span<const std::size_t> candidates,
                                             std::size_t rows) {
  const std::lock_guard lock(mutex_);
  ++batches_;
  const auto note_tried = [&](std::size_t step) {
    estimates_[step].tried_at_batch = batches_;
    estimates_[step].tried_at_ns = spent_ns_;
  };
  note_tried(lowest_rank(candidates));
  const double share = exploring_share / std::max(static_cast<double>(candidates.size()) - 1, 1.0);
  for (const std::size_t step : candidates) {
    const Estimate& estimate = estimates_[step];
    const std::int64_t waited = batches_ - estimate.tried_at_batch;
    const double affordable = share * (spent_ns_ - estimate.tried_at_ns) / estimate.cost_ns;
    const double wanted = waited < most_batches ? static_cast<double>(rows) : fewest_trial_rows;
    if (waited < fewest_batches || affordable < wanted) continue;
    note_tried(step);
    return Trial{step, static_cast<std::size_t>(std::min(affordable, static_cast<double>(rows)))};
  }
  return std::nullopt;
}

void Router::record(std::size_t step, std::size_t rows_in, std::size_t rows_out, std::int64_t ns) {
  const std::lock_guard lock(mutex_);
  Estimate& estimate = estimates_[step];
  const auto rows = static_cast<double>(rows_in);
  const auto time = static_cast<double>(ns);
  spent_ns_ += time;
  const double weight = std::min(fastest_learning, rows / (rows + 256));
  estimate.pass_rate += weight * (static_cast<double>(rows_out) / rows - estimate.pass_rate);

  // The time for a handful of cheap rows is all overhead, and a sudden long one is more likely a
  // pause of the thread than a change in the data.
  if (rows < 256 && time < 20'000) return;
  const double cost = std::max(time / rows, 0.1);
  if (estimate.timed) {
    estimate.cost_ns +=
        fastest_learning * (std::min(cost, 2 * estimate.cost_ns) - estimate.cost_ns);
  } else {
    estimate.cost_ns = cost;
    estimate.timed = true;
  }
}

}  // namespace codims
