#include "scheduler/scheduler.hpp"

#include <doctest/doctest.h>

#include <codims/error.hpp>
#include <limits>

#include "scheduler/speeds.hpp"

namespace codims::scheduling {
namespace {

template <typename Kind>
std::vector<Kind> only(const std::vector<Action>& actions) {
  std::vector<Kind> found;
  for (const Action& action : actions) {
    if (const Kind* each = std::get_if<Kind>(&action)) found.push_back(*each);
  }
  return found;
}

template <typename Kind>
Kind the(const std::vector<Action>& actions) {
  const std::vector<Kind> found = only<Kind>(actions);
  REQUIRE(found.size() == 1);
  return found[0];
}

NodeId add_ready_node(Scheduler& job, const char* name, double seconds_per_unit,
                      unsigned queued = 0) {
  const NodeId node = job.add_node({name, seconds_per_unit, 0, 1, queued}, 0);
  job.node_ready(node, 0);
  return node;
}

TEST_CASE("a depot first takes the task whose other holders are slowest") {
  Scheduler job({.replicate = false});
  const NodeId asking = add_ready_node(job, "asking", 1);
  for (const double other : {2, 9, 4}) {
    job.add_task({.data = job.add_data({asking, add_ready_node(job, "other", other)}, 1)});
  }
  const StartTask first = only<StartTask>(job.decide(0)).at(0);
  CHECK(first.node == asking);
  CHECK(first.task == 1);
}

TEST_CASE("an overdue task is duplicated, and the first result wins") {
  Scheduler job;
  add_ready_node(job, "a", 1);
  add_ready_node(job, "b", 1);
  job.add_task({});
  const auto first = the<StartTask>(job.decide(0));
  Seconds now = 0;
  std::vector<Action> actions;
  while (actions.empty()) actions = job.decide(now = job.next_tick().value());
  CHECK(now > 3);
  CHECK(now < 4);

  const auto second = the<StartTask>(actions);
  CHECK(second.node != first.node);
  CHECK(job.instance_finished(second.instance, 4));
  CHECK(!job.instance_finished(first.instance, 4));
  CHECK(!job.instance_finished(second.instance, 4));
  CHECK(the<AbortTask>(job.decide(4)).instance == first.instance);
  CHECK(!job.next_tick());
}

TEST_CASE("a node's time is a running mean") {
  Speeds speeds;
  speeds.add_node({});
  for (const Seconds took : {10, 20}) speeds.record(0, took, 5);
  CHECK(speeds.unit_time(0) == doctest::Approx(0.7 * 2 + 0.3 * 4));
}

TEST_CASE("a task of no cost says nothing of its node's speed") {
  Scheduler job;
  const NodeId first = add_ready_node(job, "first", 1);
  job.add_task({.cost = 0});
  CHECK(job.instance_finished(the<StartTask>(job.decide(0)).instance, 0.01));
  job.node_ready(job.add_node({}, 0.01), 0.01);
  job.add_task({.preferred = first});
  CHECK(the<StartTask>(job.decide(0.01)).node == first);
  // The task is expected to take a second, so it is overdue by now.
  CHECK(the<StartTask>(job.decide(10)).node != first);
}

TEST_CASE("a node without the data is no holder, and the failure names all that were") {
  Scheduler job;
  job.add_task(
      {.data = job.add_data({add_ready_node(job, "a", 1), add_ready_node(job, "b", 2)}, 1)});
  job.instance_failed(the<StartTask>(job.decide(0)).instance, Failure::missing_data, 0.1);
  const auto retry = the<StartTask>(job.decide(0.1));
  CHECK(retry.node == 1);
  job.instance_failed(retry.instance, Failure::missing_data, 0.2);
  CHECK(the<FailJob>(job.decide(0.2)).message ==
        "no live node holds the data of task 0 (nodes: a, b)");
  CHECK(job.decide(1).empty());
}

TEST_CASE("a crash is not blamed on tasks that were only queued") {
  Scheduler job({.max_crashes = 1});
  add_ready_node(job, "a", 1, 2);
  for (int i = 0; i < 3; ++i) job.add_task({});
  const std::vector<StartTask> starts = only<StartTask>(job.decide(0));
  for (const int i : {2, 0, 1}) job.instance_failed(starts.at(i).instance, Failure::crash, 0.5);
  CHECK(the<FailJob>(job.decide(0.5)).task == 0);
}

TEST_CASE("a node that comes back runs again, but its old results do not count") {
  Scheduler job;
  add_ready_node(job, "a", 1);
  job.add_task({.data = job.add_data({0}, 1)});
  const auto before = the<StartTask>(job.decide(0));
  job.node_lost(0, 1);
  job.node_ready(0, 1);
  const auto after = the<StartTask>(job.decide(1));
  CHECK(!job.instance_finished(before.instance, 2));
  CHECK(job.instance_finished(after.instance, 2));
}

TEST_CASE("a copy reads from all live holders, and has a probe and a deadline") {
  Scheduler job;
  for (const char* name : {"a", "b"}) add_ready_node(job, name, 10);
  const NodeId fast = add_ready_node(job, "fast", 1);
  const DataId data = job.add_data({0, 1}, 1);
  for (int i = 0; i < 4; ++i) job.add_task({.data = data});
  const auto copy = the<StartCopy>(job.decide(0));
  CHECK(copy.node == fast);
  CHECK(copy.sources == std::vector<NodeId>{0, 1});
  CHECK(copy.deadline == doctest::Approx(30 - 1));
  CHECK(copy.probe_deadline == doctest::Approx(0.05 * copy.deadline));

  SUBCASE("a late probe ends it") {
    CHECK(job.next_tick().value() <= copy.probe_deadline);
    CHECK(the<AbortCopy>(job.decide(copy.probe_deadline)).copy == copy.copy);
  }
  SUBCASE("the node takes tasks once it is there") {
    job.copy_progressed(copy.copy, 0.05);
    CHECK(job.decide(copy.probe_deadline).empty());
    job.copy_ended(copy.copy, true, 3);
    CHECK(the<StartTask>(job.decide(3)).node == fast);
  }
  SUBCASE("cancelling aborts all") {
    job.cancel();
    const std::vector<Action> actions = job.decide(1);
    CHECK(only<AbortTask>(actions).size() == 2);
    CHECK(only<AbortCopy>(actions).size() == 1);
    CHECK(actions.size() == 3);
    CHECK(!job.next_tick());
  }
}

TEST_CASE("the window shrinks under trouble, and grows back") {
  Scheduler job;
  add_ready_node(job, "a", 1);
  for (int i = 0; i < 100; ++i) job.add_task({});
  CHECK(job.window() == 32);
  job.instance_failed(the<StartTask>(job.decide(0)).instance, Failure::node_trouble, 1);
  CHECK(job.window() == 16);
  CHECK(job.decide(1).empty());
  for (int now = 2; now < 18; ++now) {
    CHECK(job.instance_finished(the<StartTask>(job.decide(now)).instance, now + 1));
  }
  CHECK(job.window() == 32);
}

TEST_CASE("the scheduler refuses what it cannot make sense of") {
  Scheduler job;
  CHECK_THROWS_AS(job.add_node({.threads = 0}, 0), Error);
  CHECK_THROWS_AS(job.add_data({0}, 1), Error);
  CHECK_THROWS_AS(job.add_task({.data = 0}), Error);
  CHECK_THROWS_AS(job.add_task({.cost = std::numeric_limits<double>::quiet_NaN()}), Error);
  job.add_task({});
  CHECK(the<FailJob>(job.decide(0)).reason == FailJob::Reason::no_node);
}

}  // namespace
}  // namespace codims::scheduling
