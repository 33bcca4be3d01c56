#include "apps/web/server/lanes.hpp"

#include <doctest/doctest.h>

#include <future>

namespace codims::web {
namespace {

const LaneOptions without_catalog{.control = {.threads = 1, .home = ""}};

// The kind of its error, or nothing if it ran.
std::optional<ErrorKind> failure_of(Lane& lane, std::uint64_t number,
                                    const std::function<void(Control&)>& job) {
  try {
    Outcome outcome;
    lane.serve(number, outcome, job);
    return std::nullopt;
  } catch (const Error& error) {
    return error.kind();
  }
}

std::optional<ErrorKind> run_endless(Lane& lane, std::uint64_t number, std::promise<void>& begun) {
  return failure_of(lane, number, [&](Control& control) {
    begun.set_value();
    control.run("SELECT sum(sin(i)) FROM range(1000000000000000)");
  });
}

void select_one(Control& control) { control.run("SELECT 1"); }

TEST_CASE("a newer request cancels one that runs, also if that has only just begun") {
  TaskLog tasks;
  Lane lane(without_catalog, tasks);
  for (std::uint64_t number = 1; number < 20; number += 2) {
    std::promise<void> begun;
    auto endless = std::async(std::launch::async, [&] { return run_endless(lane, number, begun); });
    begun.get_future().wait();
    CHECK(!failure_of(lane, number + 1, select_one));
    CHECK(endless.get() == ErrorKind::cancelled);
  }
}

TEST_CASE("a request that arrives after a newer one, or after its cancellation, does not run") {
  TaskLog tasks;
  Lane lane(without_catalog, tasks);
  CHECK(!failure_of(lane, 5, select_one));
  CHECK(failure_of(lane, 4, select_one) == ErrorKind::cancelled);
  lane.cancel_before(7);
  CHECK(failure_of(lane, 6, select_one) == ErrorKind::cancelled);
  CHECK(!failure_of(lane, 8, select_one));
}

TEST_CASE("a new lane takes the place of an idle one, and never of one in use") {
  Lanes lanes(without_catalog);
  std::vector<std::shared_ptr<Lane>> in_use;
  for (std::size_t i = 0; i < Lanes::most_lanes; ++i) {
    in_use.push_back(lanes.open(std::to_string(i)));
  }
  CHECK_THROWS_AS(lanes.open("one more"), Error);
  in_use[3].reset();
  CHECK(lanes.open("one more"));
  CHECK(!lanes.find("3"));
  CHECK(lanes.find("0") == in_use[0]);
}

TEST_CASE("the query of a page that has gone is cancelled") {
  Lanes lanes(without_catalog);
  std::promise<void> begun;
  auto endless =
      std::async(std::launch::async, [&] { return run_endless(*lanes.open("gone"), 1, begun); });
  begun.get_future().wait();
  lanes.close_unused_since(std::chrono::steady_clock::time_point::min());
  CHECK(lanes.find("gone"));
  lanes.close_unused_since(std::chrono::steady_clock::time_point::max());
  CHECK(endless.get() == ErrorKind::cancelled);
  CHECK(!lanes.find("gone"));
}

TEST_CASE("the log tells a duplicate from a retry") {
  using Kind = TaskEvent::Kind;
  TaskLog log;
  for (const TaskEvent& event : std::vector<TaskEvent>{{Kind::began, 1, "a"},
                                                       {Kind::failed, 1, "a"},
                                                       {Kind::began, 1, "b"},
                                                       {Kind::began, 1, "c"},
                                                       {Kind::used, 1, "c", 8},
                                                       {Kind::discarded, 1, "b"},
                                                       {Kind::began, 2, "c"}}) {
    log.record(event, 1);
  }
  std::string seen;
  for (const Json& one : log.recent()) {
    seen += one["node"].get<std::string>() + " " + one["state"].get<std::string>() +
            (one["duplicate"] ? " duplicate; " : "; ");
  }
  CHECK(seen == "a failed; b discarded; c used duplicate; c running; ");
}

}  // namespace
}  // namespace codims::web
