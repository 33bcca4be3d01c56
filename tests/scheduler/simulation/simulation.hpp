#pragma once

#include <optional>
#include <vector>

#include "scheduler/scheduler.hpp"
#include "scheduler/timeline.hpp"
#include "tests/scheduler/simulation/speed_profile.hpp"

// The scheduler is told a scenario's `spec`s, holders and options, and the events of a real run.
// All else is hidden from it.
namespace codims::scheduling::simulation {

// A node stands still from `from` to `until`. If it is noticed, the node is reported lost then, and
// back at `until` with nothing running. If not, it carries on where it was.
struct Outage {
  Seconds from;
  Seconds until = forever;
  Seconds noticed = forever;
};

struct Machine {
  NodeSpec spec;
  SpeedProfile speed;
  Seconds copy_seconds = 0;  // for one block to come here
  double trouble_rate = 0;   // the chance that an instance fails
  std::vector<Outage> outages;

  void add_outage(const Outage& outage) {
    outages.push_back(outage);
    speed.scale(0, outage.from, outage.until);
  }
};

struct Work {
  TaskSpec spec;
  double true_cost = 1;
  bool crashes_worker = false;
};

struct Scenario {
  std::vector<Machine> machines;
  std::vector<std::vector<NodeId>> holders;  // of each block
  std::vector<Work> tasks;
  Options options;
  Seconds latency = 0;         // one way
  Seconds client_seconds = 0;  // for each result, one after another
  // A task is added only when all that are this far before it are done.
  std::size_t consumer_window = std::numeric_limits<std::size_t>::max() / 2;
  // If set, each wave waits for the last, and a free task prefers the node that ran its forerunner.
  std::size_t wave_size = 0;
  std::uint64_t seed = 0;
  bool timed = false;
};

struct Outcome {
  Seconds makespan = 0;
  std::optional<FailJob> failure;
  std::vector<NodeId> accepted_on;  // for each task
  std::size_t starts = 0;
  std::size_t copies = 0;
  std::size_t moves = 0;  // accepted away from the preferred node
  double wasted_work = 0;
  Timeline timeline;
  // If timed, the processor time that the scheduler took for each event and the decision after it.
  std::vector<double> decision_seconds;
};

// Throws if the scheduler breaks its contract: accepts a task twice or never, overfills a node,
// uses a lost one, sends a task where its data is not, or stalls.
Outcome simulate(const Scenario& scenario);

double total_work(const Scenario& scenario);
// When the summed capacity of the live nodes reaches the total work.
Seconds ideal_makespan(const Scenario& scenario);

}  // namespace codims::scheduling::simulation
