#pragma once

#include <algorithm>
#include <chrono>

namespace codims {

struct Rate {
  double per_second = 0;
  double burst = 0;
};

// Holds requests to a rate: a token bucket, which starts full.
class Allowance {
 public:
  using Time = std::chrono::steady_clock::time_point;

  explicit Allowance(Rate rate) : rate_(rate), left_(rate.burst) {}

  // Takes nothing unless there is enough.
  bool spend(double cost, Time now) {
    left_ = left_at(now);
    latest_ = std::max(latest_, now);
    if (left_ < cost) return false;
    left_ -= cost;
    return true;
  }

  bool is_full(Time now) const { return left_at(now) >= rate_.burst; }

 private:
  double left_at(Time now) const {
    const std::chrono::duration<double> passed = std::max(latest_, now) - latest_;
    return std::min(rate_.burst, left_ + passed.count() * rate_.per_second);
  }

  Rate rate_;
  double left_;
  Time latest_ = {};
};

}  // namespace codims
