#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>

#include "scheduler/actions.hpp"

namespace codims::scheduling {

// How many unfinished tasks are considered at once. Contention halves it, and each finished task
// gives one back.
class Window {
 public:
  void set_bounds(std::size_t least, std::size_t most) {
    least_ = std::max<std::size_t>(least, 1);
    most_ = std::max(most, least_);
  }

  std::size_t size() const { return most_ - std::min(withheld_, most_ - least_); }

  // The signs of one episode come close together, and count once.
  void back_off(Seconds now, Seconds episode) {
    if (now < calm_at_) return;
    calm_at_ = now + episode;
    withheld_ = most_ - std::max(least_, size() / 2);
  }

  void recover() {
    if (withheld_ > 0) --withheld_;
  }

 private:
  std::size_t least_ = 1;
  std::size_t most_ = 1;
  std::size_t withheld_ = 0;
  Seconds calm_at_ = -std::numeric_limits<Seconds>::infinity();
};

}  // namespace codims::scheduling
