#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "tests/scheduler/simulation/scenarios.hpp"

namespace codims::scheduling::simulation {
namespace {

double ratio_to_ideal(const Scenario& scenario) {
  const Outcome outcome = simulate(scenario);
  REQUIRE(!outcome.failure);
  return outcome.makespan / ideal_makespan(scenario);
}

// The scheduler is told neither the blocks' costs nor the depots' speeds.
void check_makespan_targets(std::uint64_t seeds) {
  CHECK(summarize({}, seeds).ratio <= 1.08);
  CHECK(summarize({.cost_sigma = 0.5}, seeds).ratio <= 1.12);
  CHECK(summarize({.replicas = 1, .crashes = 0}, seeds).ratio <= 1.15);
}

// `simulate` itself checks that every task is accepted exactly once.
void check_troubled_grids(std::uint64_t first_seed, std::uint64_t count) {
  for (std::uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
    CAPTURE(seed);
    Outcome outcome;
    REQUIRE_NOTHROW(outcome = simulate(troubled_grid(seed)));
    REQUIRE(outcome.failure.value_or(FailJob{}).message == "");
  }
}

TEST_CASE("makespans come near the ideal") { check_makespan_targets(3); }

TEST_CASE("makespans come near the ideal over 30 seeds" * doctest::test_suite("slow")) {
  check_makespan_targets(30);
}

TEST_CASE("every task is accepted once, whatever the faults") { check_troubled_grids(0, 300); }

TEST_CASE("every task is accepted once, on many more grids" * doctest::test_suite("slow")) {
  check_troubled_grids(300, 5000);
}

TEST_CASE("ten thousand depots come near the ideal" * doctest::test_suite("slow")) {
  CHECK(summarize({.depots = 10'000, .blocks = 192'000, .crashes = 500}, 1).ratio <= 1.12);
}

TEST_CASE("the ideal is when the live capacity reaches the work") {
  Scenario scenario = quiet_grid(2, 2, 0, 100);
  scenario.machines[0].add_outage({.from = 10});
  scenario.machines[1].speed.scale(0.5, 20);
  CHECK(ideal_makespan(scenario) == doctest::Approx(60));
}

enum class Shape { free, waves, one_replica, two_replicas };

Scenario shaped_job(Shape shape, std::size_t nodes, unsigned threads) {
  Scenario scenario = quiet_grid(nodes, threads, 2, 128 * nodes * threads);
  scenario.latency = 0.02;
  scenario.consumer_window = 16 * nodes * threads;
  if (shape == Shape::waves) {
    scenario.wave_size = scenario.consumer_window;
    for (Work& task : scenario.tasks) task.spec.move_cost = 0.1;
  } else if (shape != Shape::free) {
    tie_to_blocks(scenario, shape == Shape::one_replica ? 1 : 2);
  }
  return scenario;
}

template <typename Check>
void for_each_shape(std::initializer_list<Shape> shapes, Check check) {
  for (const Shape shape : shapes) {
    for (const std::size_t nodes : {2, 5}) {
      for (const unsigned threads : {1, 4}) {
        INFO("shape ", static_cast<int>(shape), ", nodes ", nodes, ", threads ", threads);
        check(shaped_job(shape, nodes, threads));
      }
    }
  }
}

TEST_CASE("a node throttled to a quarter midway costs little more than its capacity") {
  for_each_shape({Shape::free, Shape::waves, Shape::one_replica, Shape::two_replicas},
                 [](Scenario scenario) {
                   // A node takes in one block at a time, which must keep up with its threads.
                   for (Machine& each : scenario.machines) each.copy_seconds /= each.spec.threads;
                   scenario.machines[1].speed.scale(0.25, ideal_makespan(scenario) / 2);
                   CHECK(ratio_to_ideal(scenario) <= 1.2);
                 });
}

TEST_CASE("a hung node that nobody notices does not hold up a consumer that reads in order") {
  for_each_shape({Shape::free, Shape::waves, Shape::two_replicas}, [](Scenario scenario) {
    scenario.machines[1].add_outage({.from = 20});
    CHECK(ratio_to_ideal(scenario) <= 1.2);
  });
}

TEST_CASE("a node that was very slow for a while is used again") {
  for_each_shape({Shape::free, Shape::waves, Shape::two_replicas}, [](Scenario scenario) {
    scenario.machines[1].speed.scale(0.01, 0, 20);
    CHECK(ratio_to_ideal(scenario) <= 1.2);
  });
}

TEST_CASE("a quiet grid wastes little, and tasks stay where their input is") {
  for_each_shape({Shape::free, Shape::waves, Shape::one_replica, Shape::two_replicas},
                 [](Scenario scenario) {
                   std::mt19937 random(1);
                   std::lognormal_distribution<double> noise(0, 0.1);
                   for (Work& task : scenario.tasks) task.true_cost = noise(random);
                   const Outcome outcome = simulate(scenario);
                   CHECK(outcome.makespan <= 1.1 * ideal_makespan(scenario));
                   CHECK(outcome.wasted_work <= 0.01 * total_work(scenario));
                   CHECK(outcome.moves <= scenario.tasks.size() / 50);
                   CHECK(outcome.copies <= scenario.tasks.size() / 20);
                 });
}

TEST_CASE("free tasks end when G²N says, and leave a slow node out of a small job") {
  Scenario scenario = quiet_grid(3, 1, 1, 6);
  const double seconds_per_task[] = {1, 2, 9};
  for (NodeId node = 0; node < 3; ++node) {
    scenario.machines[node].speed = SpeedProfile(1 / seconds_per_task[node]);
    scenario.machines[node].spec.seconds_per_unit = seconds_per_task[node];
  }
  const Outcome outcome = simulate(scenario);
  CHECK(outcome.makespan == doctest::Approx(4));
  CHECK(outcome.starts == 6);
}

TEST_CASE("a task moves only when that pays") {
  for (const Seconds move_cost : {0.0, 100.0}) {
    Scenario scenario = quiet_grid(2, 1, 1, 20);
    for (Work& task : scenario.tasks) task.spec = {.preferred = 0, .move_cost = move_cost};
    CHECK(simulate(scenario).makespan == doctest::Approx(move_cost == 0 ? 10 : 20));
  }
}

TEST_CASE("a task far larger than its estimate does not spread over the grid") {
  Scenario scenario = quiet_grid(100, 1, 0, 200);
  scenario.tasks[7].true_cost = 1000;
  CHECK(simulate(scenario).starts <= 210);
}

TEST_CASE("copies over a slow link stop at the probe") {
  Scenario scenario = quiet_grid(2, 1, 0, 20);
  scenario.holders.assign(20, {0});
  for (DataId task = 0; task < 20; ++task) scenario.tasks[task].spec.data = task;
  CHECK(simulate(scenario).makespan <= 12);

  scenario.machines[1].copy_seconds = 1000;
  const Outcome outcome = simulate(scenario);
  Seconds copying = 0;
  for (const Timeline::Span& span : outcome.timeline.spans) {
    if (span.kind == Timeline::Kind::copy) copying += span.end - span.begin;
  }
  CHECK(outcome.makespan == doctest::Approx(20));
  CHECK(copying > 0);
  CHECK(copying <= 0.05 * 20);
}

TEST_CASE("a job fails as soon as it is known that it cannot end") {
  Scenario scenario = quiet_grid(2, 1, 1, 1000);
  scenario.machines[0].add_outage({.from = 2, .noticed = 3});
  FailJob::Reason reason = FailJob::Reason::no_node;
  SUBCASE("no node") { scenario.machines[1].add_outage({.from = 0.5, .noticed = 1}); }
  SUBCASE("no holder of a block that is not yet in the window") {
    scenario.holders = {{0}};
    scenario.tasks.back().spec.data = 0;
    reason = FailJob::Reason::no_holder;
  }
  const Outcome outcome = simulate(scenario);
  REQUIRE(outcome.failure);
  CHECK(outcome.failure->reason == reason);
  CHECK(outcome.makespan == 3);
}

TEST_CASE("a task that crashes its worker is tried on other nodes, and fails the job") {
  for (const std::size_t nodes : {1, 5}) {
    Scenario scenario = quiet_grid(nodes, 2, 1, 100);
    scenario.tasks[13].crashes_worker = true;
    const Outcome outcome = simulate(scenario);
    REQUIRE(outcome.failure);
    CHECK(outcome.failure->reason == FailJob::Reason::crashes);
    CHECK(outcome.failure->task == 13);
    CHECK(outcome.failure->nodes.size() == std::min<std::size_t>(nodes, 3));
  }
}

TEST_CASE("a node that fails every task is given up") {
  Scenario scenario = quiet_grid(1, 2, 1, 100);
  scenario.machines[0].trouble_rate = 1;
  const Outcome outcome = simulate(scenario);
  REQUIRE(outcome.failure);
  CHECK(outcome.failure->reason == FailJob::Reason::no_node);
  CHECK(outcome.starts < 30);
}

}  // namespace
}  // namespace codims::scheduling::simulation
