#pragma once

#include <codims/plan.hpp>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

namespace codims {

// The eddy's policy, shared by all its tasks. It keeps a recent cost and pass rate for each step,
// and prefers the step that removes the most rows for its cost. A step that comes late sees only
// the rows that others let through, so now and then the router sends it some fresh ones, within a
// small share of the total time.
class Router {
 public:
  explicit Router(std::span<const EddyStep> steps);

  std::size_t best(std::span<const std::size_t> candidates) const;

  struct Trial {
    std::size_t step;
    std::size_t rows;
  };

  // Called once for each new batch: whether its first rows should go to another step first.
  std::optional<Trial> explore(std::span<const std::size_t> candidates, std::size_t rows);

  void record(std::size_t step, std::size_t rows_in, std::size_t rows_out, std::int64_t ns);

 private:
  struct Estimate {
    double cost_ns;
    double pass_rate;
    bool timed = false;
    std::int64_t tried_at_batch = 0;
    double tried_at_ns = 0;
  };

  std::size_t lowest_rank(std::span<const std::size_t> candidates) const;

  mutable std::mutex mutex_;
  std::vector<Estimate> estimates_;
  std::int64_t batches_ = 0;
  double spent_ns_ = 0;
};

}  // namespace codims
