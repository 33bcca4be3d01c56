#include <fmt/format.h>

#include <algorithm>
#include <codims/files.hpp>
#include <cstdio>
#include <numeric>
#include <string_view>

#include "tests/scheduler/simulation/scenarios.hpp"
#include "tests/scheduler/simulation/timeline_picture.hpp"

namespace {

using namespace codims::scheduling;
using namespace codims::scheduling::simulation;

void print_makespans() {
  const std::pair<const char*, DepotExperiment> experiments[] = {
      {"equal blocks", {}},
      {"  without copies", {.options = {.replicate = false}}},
      {"  without copies or duplicates", {.options = {.duplicate = false, .replicate = false}}},
      {"  speeds from history, placed by them", {.history = true}},
      {"uneven blocks, costs unknown", {.cost_sigma = 0.5}},
      {"  speeds from history, placed by them", {.cost_sigma = 0.5, .history = true}},
      {"uneven blocks, costs known to 25%", {.cost_sigma = 0.5, .estimate_sigma = 0.25}},
      {"uneven blocks, costs known exactly", {.cost_sigma = 0.5, .estimate_sigma = 0}},
      {"equal blocks, one replica, no crashes", {.replicas = 1, .crashes = 0}},
  };
  fmt::print("{:40} {:>6} {:>6} {:>7} {:>7}\n", "Makespan over the ideal, 30 seeds", "mean",
             "worst", "wasted", "copies");
  for (const auto& [name, experiment] : experiments) {
    const Summary summary = summarize(experiment, 30);
    fmt::print("{:40} {:6.3f} {:6.3f} {:6.1f}% {:7.0f}\n", name, summary.ratio, summary.worst_ratio,
               100 * summary.waste, summary.copies);
  }
}

// All of the scheduler's time counts: events, reviews of the whole grid, and taking in the tasks.
void print_decision_times(bool tied) {
  Scenario scenario = make_scenario({.depots = 10'000, .blocks = 1'000'000, .crashes = 500}, 1);
  scenario.timed = true;
  if (!tied) {
    scenario.holders.clear();
    for (TaskId task = 0; task < scenario.tasks.size(); ++task) {
      scenario.tasks[task].spec = {.preferred = task % scenario.machines.size(), .move_cost = 0.01};
    }
  }
  Outcome outcome = simulate(scenario);
  std::vector<double>& times = outcome.decision_seconds;
  std::sort(times.begin(), times.end());
  fmt::print(
      "10,000 nodes, a million {} tasks: {:.1f} µs for each task started; an event takes {:.1f} µs "
      "(median), {:.1f} µs (99%), {:.1f} ms (99.9%); makespan over the ideal {:.3f}\n",
      tied ? "tied" : "free", 1e6 * std::reduce(times.begin(), times.end()) / outcome.starts,
      1e6 * times[times.size() / 2], 1e6 * times[times.size() * 99 / 100],
      1e3 * times[times.size() * 999 / 1000], outcome.makespan / ideal_makespan(scenario));
}

// The most one-thread nodes, of those tried, that spend nine tenths of a long job on its tasks.
void print_capacity(Seconds task_seconds, Seconds client_seconds) {
  constexpr Seconds network_latency = 2e-4;
  constexpr std::size_t tasks_for_each_node = 40;
  const auto keeps_busy = [&](std::size_t nodes) {
    Scenario scenario = quiet_grid(nodes, 1, 1, tasks_for_each_node * nodes);
    scenario.latency = network_latency / task_seconds;
    scenario.client_seconds = client_seconds / task_seconds;
    return tasks_for_each_node / simulate(scenario).makespan >= 0.9;
  };
  std::size_t busy = 0;
  for (std::size_t nodes = 1; nodes <= 10'000 && keeps_busy(nodes); nodes += nodes / 10 + 1) {
    busy = nodes;
  }
  fmt::print("{}\n", busy);
}

void write_timeline(const std::string& path) {
  const Scenario scenario = make_scenario({.cost_sigma = 0.5}, 1);
  Outcome outcome = simulate(scenario);
  outcome.timeline.title =
      fmt::format("1,920 uneven blocks on 100 depots, of which 5 crash: {:.2f} times the ideal",
                  outcome.makespan / ideal_makespan(scenario));
  codims::OutputFile file(path);
  file.write(to_svg(outcome.timeline));
  file.commit();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view command = argc > 1 ? argv[1] : "";
  if (argc == 2 && command == "makespan") {
    print_makespans();
  } else if (argc == 2 && (command == "tied" || command == "free")) {
    print_decision_times(command == "tied");
  } else if (argc == 4 && command == "capacity") {
    print_capacity(std::stod(argv[2]), std::stod(argv[3]));
  } else if (argc == 3 && command == "timeline") {
    write_timeline(argv[2]);
  } else {
    std::fputs(
        "usage: scheduler_benchmark makespan | tied | free | timeline OUT.svg\n"
        "                           | capacity TASK_SECONDS CLIENT_SECONDS\n",
        stderr);
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
