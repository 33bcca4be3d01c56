#pragma once

#include <map>
#include <mutex>
#include <string>

#include "engine/transport/allowance.hpp"
#include "engine/transport/message.hpp"

namespace codims {

// How often guests may ask. Anyone can make up keys, so they are counted by their machines.
class GuestLimits {
 public:
  // What takes a handshake or a process counts for this many plain requests.
  static constexpr double heavy = 100;

  explicit GuestLimits(Rate rate) : rate_(rate) {}

  // These three are for the server's loop only.
  bool admit_connection(std::string_view machine) { return spend(machine, heavy); }
  bool admit_request(std::string_view machine, RequestKind kind) {
    return spend(machine, kind == RequestKind::job_open ? heavy : 1);
  }
  void forget_rested_machines();

  std::string refusal() const;

  // Lines about guests must not push all else out of the log. For any thread.
  bool may_log();

 private:
  bool spend(std::string_view machine, double cost);

  const Rate rate_;
  std::map<std::string, Allowance, std::less<>> machines_;
  std::mutex log_mutex_;
  Allowance log_lines_{{.per_second = 0.1, .burst = 1000}};
};

}  // namespace codims
