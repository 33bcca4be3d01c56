// Inputs of many tasks, with answers known in closed form.
#include <doctest/doctest.h>

#include <algorithm>

#include "tests/support/session.hpp"

namespace codims {
namespace {

using testing::Session;

std::string one_line(Session& session, std::string_view query) {
  return session.run(query).lines().at(0);
}

void fail_on_multiples(std::span<const std::int64_t> numbers, std::span<std::int64_t> out) {
  for (std::size_t i = 0; i < out.size(); ++i) {
    if (numbers[i] % 70'000 == 69'999)
      throw std::runtime_error("met " + std::to_string(numbers[i]));
    out[i] = numbers[i];
  }
}

}  // namespace

TEST_CASE("large queries give their known answers on any number of threads") {
  for (const std::size_t threads : {1, 2, 5}) {
    CAPTURE(threads);
    Session session(threads);
    CHECK(one_line(session,
                   "SELECT count(*), min(n), max(n), sum(total) FROM (SELECT count(*) AS n, "
                   "sum(i) AS total FROM range(400000) GROUP BY i % 100000)") ==
          "100000 4 4 79999800000");
    CHECK(one_line(session,
                   "SELECT count(*), min(n), max(n) FROM (SELECT count(DISTINCT i % 3) AS n "
                   "FROM range(400000) GROUP BY 'k' || CAST(i % 50000 AS TEXT), i % 2)") ==
          "50000 3 3");
    CHECK(one_line(session,
                   "SELECT count(*), sum(a.i - b.i) FROM range(300000) a "
                   "JOIN range(200000) b ON a.i / 2 = b.i / 2") == "400000 0");
    CHECK(one_line(session,
                   "SELECT count(*), count(b.i) FROM range(200000) a "
                   "LEFT JOIN range(10000) b ON a.i = b.i / 5000 AND b.i % 2 = 0") ==
          "204998 5000");
    CHECK(one_line(session, "SELECT count(*) FROM range(3000) a, range(700) b WHERE a.i < b.i") ==
          "244650");
    CHECK(session.run("SELECT i FROM range(500000) ORDER BY i % 1000 DESC LIMIT 2 OFFSET 499")
              .lines() == std::vector<std::string>{"499999", "998"});
    CHECK(session.run("SELECT i FROM range(1000000000000) WHERE i % 2 = 1 LIMIT 2 OFFSET 400000")
              .lines() == std::vector<std::string>{"800001", "800003"});
  }
}

TEST_CASE("groups come in the order of their first rows, whichever thread saw them") {
  Session session(4);
  const auto result =
      session.run("SELECT min(i) AS first FROM range(600000) GROUP BY hash(i) % 40000");
  const auto first = result.column("first").values<std::int64_t>();
  CHECK(first.size() > 39'000);
  CHECK(std::is_sorted(first.begin(), first.end()));
}

TEST_CASE("a task that multiplies its rows streams them in order") {
  Session session(3);
  const auto result = session.run("SELECT a.i * 12 + b.i AS n FROM range(140000) a, range(12) b");
  const auto numbers = result.column("n").values<std::int64_t>();
  CHECK(numbers.size() == 1'680'000);
  CHECK(std::adjacent_find(numbers.begin(), numbers.end(),
                           [](auto a, auto b) { return b != a + 1; }) == numbers.end());
}

TEST_CASE("of several failing tasks, the earliest gives the error") {
  Session session(4, [](Registry& registry) {
    registry.begin_plugin("tools");
    registry.add_scalar("fussy", fail_on_multiples);
    registry.begin_plugin({});
  });
  for (int round = 0; round < 5; ++round) {
    CHECK(session.error("SELECT sum(fussy(i)) FROM range(1000000)")
              .starts_with("error: \"fussy\" of the plug-in tools failed: met 69999\n"));
  }
}

}  // namespace codims
