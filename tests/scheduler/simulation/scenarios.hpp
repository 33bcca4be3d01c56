#pragma once

#include "tests/scheduler/simulation/simulation.hpp"

namespace codims::scheduling::simulation {

// The experiment of Huang et al.: unequal, drifting depots, and one task for each block.
struct DepotExperiment {
  std::size_t depots = 100;
  std::size_t blocks = 1920;
  std::size_t replicas = 3;
  std::size_t crashes = 5;
  double cost_sigma = 0;  // of the logarithm of a block's true cost
  // If set, the scheduler is told each cost, with an error of this log sigma. If not, it is told
  // that all are equal.
  std::optional<double> estimate_sigma;
  // If set, the scheduler knows the depots' speeds on another day, and replicas were placed by
  // those. If not, it knows nothing of them, and replicas are spread evenly.
  bool history = false;
  Options options;
};

Scenario make_scenario(const DepotExperiment& experiment, std::uint64_t seed);

// Means over the seeds from 1 on, but for `worst_ratio`.
struct Summary {
  double ratio = 0;  // makespan over the ideal
  double worst_ratio = 0;
  double waste = 0;  // discarded work over the job's work
  double copies = 0;
};

Summary summarize(const DepotExperiment& experiment, std::uint64_t seeds);

// Equal, steady nodes that do a unit of work in a second on each thread, and free tasks of a unit.
Scenario quiet_grid(std::size_t nodes, unsigned threads, unsigned queued, std::size_t tasks);

// Gives each task a block of its own, spread evenly.
void tie_to_blocks(Scenario& scenario, std::size_t replicas);

// A small grid of any shape with any faults, in which one node that holds every block stays up.
Scenario troubled_grid(std::uint64_t seed);

}  // namespace codims::scheduling::simulation
