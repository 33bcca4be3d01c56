#include "engine/transport/guest_limits.hpp"

#include <fmt/core.h>

namespace codims {

bool GuestLimits::spend(std::string_view machine, double cost) {
  auto known = machines_.find(machine);
  if (known == machines_.end()) known = machines_.emplace(machine, Allowance(rate_)).first;
  return known->second.spend(cost, std::chrono::steady_clock::now());
}

void GuestLimits::forget_rested_machines() {
  const Allowance::Time now = std::chrono::steady_clock::now();
  std::erase_if(machines_, [&](const auto& machine) { return machine.second.is_full(now); });
}

std::string GuestLimits::refusal() const {
  return fmt::format(
      "guests at your address have passed the node's limit of {:.0f} requests a second",
      rate_.per_second);
}

bool GuestLimits::may_log() {
  const std::lock_guard lock(log_mutex_);
  return log_lines_.spend(1, std::chrono::steady_clock::now());
}

}  // namespace codims
