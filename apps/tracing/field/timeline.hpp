#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>
#include <utility>

namespace codims::tracing {

// The times of a flow's snapshots. Interval k lies between snapshots k and k + 1.
class Timeline {
 public:
  explicit Timeline(std::span<const double> times) : times_(times) {}

  bool steady() const { return times_.size() == 1; }
  std::size_t size() const { return times_.size(); }
  double operator[](std::size_t snapshot) const { return times_[snapshot]; }

  // Where tracing with this step begins and ends.
  double start(double dt) const { return dt < 0 ? times_.back() : times_.front(); }
  double finish(double dt) const { return start(-dt); }

  // Files round their times to float32, and a user who types the first or last means that one.
  double tolerance() const {
    const double magnitude = std::max(std::abs(times_.front()), std::abs(times_.back()));
    const double spacing = (times_.back() - times_.front()) / static_cast<double>(size());
    return std::min(1e-7 * magnitude, 1e-4 * spacing);
  }

  bool covers(double time) const {
    return steady() ||
           (time >= times_.front() - tolerance() && time <= times_.back() + tolerance());
  }

  // Of an unsteady flow. The time of a snapshot belongs to the interval that a particle with this
  // step has just crossed, so no snapshot is read before it has weight.
  std::size_t interval_at(double time, double dt) const {
    const auto first = times_.begin() + 1;
    const auto last = times_.end() - 1;
    return (dt < 0 ? std::upper_bound(first, last, time) : std::lower_bound(first, last, time)) -
           first;
  }

  // The first and the last time for which interval_at gives this interval.
  std::pair<double, double> times_in(std::size_t interval, double dt) const {
    constexpr double far = std::numeric_limits<double>::infinity();
    double begin = -far;
    double end = far;
    if (interval > 0) begin = times_[interval];
    if (interval + 2 < size()) end = times_[interval + 1];
    if (dt < 0) return {begin, std::nextafter(end, -far)};
    return {std::nextafter(begin, far), end};
  }

 private:
  std::span<const double> times_;
};

}  // namespace codims::tracing
