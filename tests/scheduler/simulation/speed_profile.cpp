#include "tests/scheduler/simulation/speed_profile.hpp"

#include <algorithm>

namespace codims::scheduling::simulation {

void SpeedProfile::scale(double factor, Seconds from, Seconds until) {
  for (const Seconds edge : {from, until}) {
    const std::size_t step = step_at(edge);
    if (edge == forever || steps_[step].from == edge) continue;
    steps_.insert(steps_.begin() + static_cast<std::ptrdiff_t>(step + 1), {edge, at(edge)});
  }
  for (Step& step : steps_) {
    if (step.from >= from && step.from < until) step.speed *= factor;
  }
}

double SpeedProfile::work_until(Seconds time) const {
  double work = 0;
  for (std::size_t i = 0; i <= step_at(time); ++i) {
    work += steps_[i].speed * (std::min(end_of_step(i), time) - steps_[i].from);
  }
  return work;
}

Seconds SpeedProfile::end_of(double work, Seconds begin) const {
  for (std::size_t i = step_at(begin); i < steps_.size(); begin = end_of_step(i++)) {
    const double speed = steps_[i].speed;
    if (speed == 0) continue;
    if (begin + work / speed <= end_of_step(i)) return begin + work / speed;
    work -= speed * (end_of_step(i) - begin);
  }
  return forever;
}

std::size_t SpeedProfile::step_at(Seconds time) const {
  const auto after = std::partition_point(steps_.begin(), steps_.end(),
                                          [time](const Step& step) { return step.from <= time; });
  return static_cast<std::size_t>(after - steps_.begin()) - 1;
}

Seconds SpeedProfile::end_of_step(std::size_t step) const {
  if (step + 1 == steps_.size()) return forever;
  return steps_[step + 1].from;
}

}  // namespace codims::scheduling::simulation
