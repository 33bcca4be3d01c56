#include "tests/scheduler/simulation/scenarios.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>

#include "scheduler/placement.hpp"

namespace codims::scheduling::simulation {
namespace {

constexpr double speed_range = 10;
constexpr double drift_sigma = 0.3;
// Speeds step this often in the ideal time, and keep this correlation from step to step.
constexpr int drift_steps = 20;
constexpr double drift_memory = 0.8;
constexpr double notice_delay = 0.02;

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  double between(double low, double high) {
    return std::uniform_real_distribution(low, high)(engine_);
  }
  unsigned below(std::size_t count) { return static_cast<unsigned>(engine_() % count); }
  bool one_in(std::size_t count) { return below(count) == 0; }
  double normal() { return normal_(engine_); }
  double log_normal(double sigma) { return std::exp(sigma * normal()); }

 private:
  std::mt19937_64 engine_;
  std::normal_distribution<double> normal_;
};

void add_drift(SpeedProfile& speed, Seconds ideal, Dice& dice) {
  double level = dice.normal();
  for (int step = 0; step < 2 * drift_steps; ++step) {
    speed.scale(std::exp(drift_sigma * level), ideal * step / drift_steps,
                ideal * (step + 1) / drift_steps);
    level = drift_memory * level + std::sqrt(1 - drift_memory * drift_memory) * dice.normal();
  }
}

// A victim that would take a block's last replica with it is drawn again: that job has no makespan.
void add_crashes(Scenario& scenario, std::size_t crashes, Dice& dice) {
  const Seconds ideal = ideal_makespan(scenario);
  std::vector<std::vector<DataId>> blocks_of(scenario.machines.size());
  for (DataId block = 0; block < scenario.holders.size(); ++block) {
    for (const NodeId holder : scenario.holders[block]) blocks_of[holder].push_back(block);
  }
  while (crashes > 0) {
    const NodeId victim = dice.below(scenario.machines.size());
    const auto survives = [&](DataId block) {
      const std::vector<NodeId>& holders = scenario.holders[block];
      return std::any_of(holders.begin(), holders.end(), [&](NodeId holder) {
        return holder != victim && scenario.machines[holder].outages.empty();
      });
    };
    if (!scenario.machines[victim].outages.empty() ||
        !std::all_of(blocks_of[victim].begin(), blocks_of[victim].end(), survives)) {
      continue;
    }
    const Seconds time = dice.between(0, ideal);
    scenario.machines[victim].add_outage({.from = time, .noticed = time + notice_delay * ideal});
    --crashes;
  }
}

void add_faults(Machine& machine, Seconds span, Dice& dice) {
  if (dice.one_in(4)) machine.trouble_rate = dice.one_in(3) ? 1 : 0.1;
  if (dice.one_in(3)) machine.speed.scale(dice.between(0.01, 1), dice.between(0, span));
  if (dice.one_in(3)) return;
  Outage outage{.from = dice.between(0, span)};
  if (dice.one_in(2)) outage.until = outage.from + dice.between(0, span / 2);
  if (dice.one_in(2)) outage.noticed = outage.from + dice.between(0, span / 10);
  machine.add_outage(outage);
}

}  // namespace

Scenario make_scenario(const DepotExperiment& experiment, std::uint64_t seed) {
  Dice dice(seed);
  Scenario scenario{.options = experiment.options, .seed = seed};
  for (DataId block = 0; block < experiment.blocks; ++block) {
    const double cost = dice.log_normal(experiment.cost_sigma);
    const double estimate = cost * dice.log_normal(experiment.estimate_sigma.value_or(0));
    scenario.tasks.push_back({{experiment.estimate_sigma ? estimate : 1, block}, cost});
  }

  const Seconds typical_task = total_work(scenario) / experiment.blocks / std::sqrt(speed_range);
  std::vector<double> speeds(experiment.depots);
  for (double& speed : speeds) speed = std::pow(speed_range, dice.between(0, 1));
  std::vector<double> weights;
  for (const double speed : speeds) {
    const double remembered = speed * dice.log_normal(drift_sigma);
    Machine& machine = scenario.machines.emplace_back();
    machine.spec.name = fmt::format("depot {} (speed {:.1f})", weights.size(), speed);
    if (experiment.history) machine.spec.seconds_per_unit = 1 / remembered;
    machine.speed = SpeedProfile(speed);
    machine.copy_seconds = typical_task / 3;
    weights.push_back(experiment.history ? remembered : 1);
  }
  const Seconds ideal = ideal_makespan(scenario);
  for (Machine& machine : scenario.machines) add_drift(machine.speed, ideal, dice);
  scenario.holders = place_replicas(experiment.blocks, experiment.replicas, weights, seed);
  add_crashes(scenario, experiment.crashes, dice);
  return scenario;
}

Summary summarize(const DepotExperiment& experiment, std::uint64_t seeds) {
  Summary summary;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    const Scenario scenario = make_scenario(experiment, seed);
    const Outcome outcome = simulate(scenario);
    if (outcome.failure) throw std::logic_error(outcome.failure->message);
    const double ratio = outcome.makespan / ideal_makespan(scenario);
    summary.ratio += ratio / seeds;
    summary.worst_ratio = std::max(summary.worst_ratio, ratio);
    summary.waste += outcome.wasted_work / total_work(scenario) / seeds;
    summary.copies += static_cast<double>(outcome.copies) / seeds;
  }
  return summary;
}

Scenario quiet_grid(std::size_t nodes, unsigned threads, unsigned queued, std::size_t tasks) {
  Scenario scenario{.tasks = std::vector<Work>(tasks)};
  for (std::size_t node = 0; node < nodes; ++node) {
    scenario.machines.push_back(
        {.spec = {.name = fmt::format("node {}", node), .threads = threads, .queued = queued},
         .copy_seconds = 1.0 / 3});
  }
  return scenario;
}

void tie_to_blocks(Scenario& scenario, std::size_t replicas) {
  const std::vector<double> weights(scenario.machines.size(), 1);
  scenario.holders = place_replicas(scenario.tasks.size(), replicas, weights, scenario.seed);
  for (DataId task = 0; task < scenario.tasks.size(); ++task) scenario.tasks[task].spec.data = task;
}

Scenario troubled_grid(std::uint64_t seed) {
  Dice dice(seed);
  Scenario scenario = quiet_grid(1 + dice.below(8), 1, 0, 1 + dice.below(200));
  scenario.seed = seed;
  scenario.latency = dice.one_in(2) ? dice.between(0, 0.2) : 0;
  scenario.options.replicate = !dice.one_in(4);
  scenario.options.window_per_slot = dice.one_in(2) ? 1 : 32;
  if (dice.one_in(2)) scenario.consumer_window = 1 + dice.below(30);
  if (dice.one_in(2)) scenario.wave_size = 1 + dice.below(40);

  const std::size_t nodes = scenario.machines.size();
  const NodeId survivor = dice.below(nodes);
  for (NodeId node = 0; node < nodes; ++node) {
    Machine& machine = scenario.machines[node];
    machine.spec.threads = 1 + dice.below(3);
    machine.spec.queued = dice.below(3);
    if (dice.one_in(2)) machine.spec.startup = dice.between(0, 5);
    if (dice.one_in(2)) machine.spec.seconds_per_unit = dice.log_normal(3);
    machine.speed = SpeedProfile(dice.log_normal(1));
    machine.copy_seconds = dice.log_normal(2);
    if (node != survivor) add_faults(machine, 1.0 * scenario.tasks.size() / nodes, dice);
  }

  scenario.holders.resize(1 + dice.below(scenario.tasks.size()));
  for (auto& holders : scenario.holders) holders = {dice.below(nodes), survivor, dice.below(nodes)};
  const unsigned tied_halves = dice.below(3);
  for (Work& task : scenario.tasks) {
    task.true_cost = dice.log_normal(0.7);
    task.spec.cost = dice.one_in(20) ? 0 : task.true_cost * dice.log_normal(0.7);
    task.spec.move_cost = dice.one_in(2) ? dice.log_normal(2) : 0;
    if (dice.below(2) < tied_halves) {
      task.spec.data = dice.below(scenario.holders.size());
    } else if (dice.one_in(2)) {
      task.spec.preferred = dice.below(nodes);
    }
  }
  return scenario;
}

}  // namespace codims::scheduling::simulation
