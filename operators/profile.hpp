#pragma once

#include <atomic>
#include <codims/plan.hpp>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <string>

namespace codims {

std::int64_t now_ns();

struct Tally {
  std::atomic<std::int64_t> rows_in{0};
  std::atomic<std::int64_t> rows_out{0};
  std::atomic<std::int64_t> ns{0};  // summed over threads

  void add(std::size_t in, std::size_t out, std::int64_t time) {
    rows_in += static_cast<std::int64_t>(in);
    rows_out += static_cast<std::int64_t>(out);
    ns += time;
  }
};

struct StepTally : Tally {
  std::atomic<std::int64_t> times_first{0};  // the batches that the eddy sent here before all else
};

struct NodeProfile : Tally {
  std::atomic<std::int64_t> tasks{0};
  std::deque<StepTally> steps;  // one for each of Plan::steps
};

// What one run of a plan measured. Entries stay where they are, and are read after the run.
class Profile {
 public:
  NodeProfile& node(const Plan& plan);
  Tally& program(const std::string& name);

  const std::map<std::string, Tally>& programs() const { return programs_; }

 private:
  std::mutex mutex_;
  std::map<const Plan*, NodeProfile> nodes_;
  std::map<std::string, Tally> programs_;
};

// Charges this thread's time to a node while it lives, apart from what inner timers charge.
class NodeTimer {
 public:
  explicit NodeTimer(Tally& node);
  NodeTimer(const NodeTimer&) = delete;
  NodeTimer& operator=(const NodeTimer&) = delete;
  ~NodeTimer();

 private:
  Tally* outer_;
};

}  // namespace codims
