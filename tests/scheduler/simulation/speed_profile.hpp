#pragma once

#include <limits>
#include <vector>

#include "scheduler/actions.hpp"

namespace codims::scheduling::simulation {

inline constexpr Seconds forever = std::numeric_limits<Seconds>::infinity();

// The work that one thread does in a second, as a step function of time from 0 on.
class SpeedProfile {
 public:
  SpeedProfile() : SpeedProfile(1) {}
  explicit SpeedProfile(double speed) : steps_{{0, speed}} {}

  void scale(double factor, Seconds from, Seconds until = forever);

  double at(Seconds time) const { return steps_[step_at(time)].speed; }
  double work_until(Seconds time) const;
  // Forever, if the work is never done.
  Seconds end_of(double work, Seconds begin) const;

 private:
  struct Step {
    Seconds from;
    double speed;
  };

  std::size_t step_at(Seconds time) const;
  Seconds end_of_step(std::size_t step) const;

  std::vector<Step> steps_;
};

}  // namespace codims::scheduling::simulation
