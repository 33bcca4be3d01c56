#include "scheduler/g2n.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <codims/error.hpp>
#include <limits>
#include <numeric>
#include <random>

namespace codims::scheduling {
namespace {

// The end, and the number of nodes used.
using Quality = std::pair<double, int>;

Quality with_share(Quality quality, const NodeCost& node, std::uint64_t share) {
  if (share == 0) return quality;
  return {std::max(quality.first, node.startup + share * node.seconds_per_task),
          quality.second + 1};
}

Quality brute_force(std::span<const NodeCost> nodes, std::uint64_t tasks, Quality so_far = {}) {
  if (nodes.size() == 1) return with_share(so_far, nodes[0], tasks);
  Quality best{std::numeric_limits<double>::infinity(), 0};
  for (std::uint64_t share = 0; share <= tasks; ++share) {
    best = std::min(
        best, brute_force(nodes.subspan(1), tasks - share, with_share(so_far, nodes[0], share)));
  }
  return best;
}

TEST_CASE("G²N ends as soon as brute force, on as few nodes") {
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    // Whole numbers tie exactly, tenths tie but for rounding, and the last kind rarely ties.
    const unsigned values = round % 3 == 2 ? 100'000 : 5;
    const double unit = round % 3 == 0 ? 1 : 0.1;
    std::vector<NodeCost> nodes(1 + random() % 5);
    for (NodeCost& node : nodes) {
      node = {unit * (1 + random() % values), round % 2 * unit * (random() % (3 * values))};
    }
    const std::uint64_t tasks = random() % 15;
    const Allocation plan = grid_greedy(nodes, tasks);

    Quality quality;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      quality = with_share(quality, nodes[i], plan.shares[i]);
    }
    CAPTURE(round);
    REQUIRE(std::reduce(plan.shares.begin(), plan.shares.end()) == tasks);
    REQUIRE(plan.seconds == quality.first);
    REQUIRE(quality == brute_force(nodes, tasks));
  }
}

TEST_CASE("G²N spreads over equal nodes") {
  const Allocation plan = grid_greedy(std::vector<NodeCost>(100), 1920);
  CHECK(plan.seconds == 20);
  CHECK(std::count(plan.shares.begin(), plan.shares.end(), 20) == 96);
}

TEST_CASE("G²N starts a node only for a job that is worth it") {
  const std::vector<NodeCost> nodes{{0.01, 0}, {0.01, 2}, {0.001, 30}};
  CHECK(grid_greedy(nodes, 100).shares == std::vector<std::uint64_t>{100, 0, 0});
  CHECK(grid_greedy(nodes, 1000).shares == std::vector<std::uint64_t>{600, 400, 0});
}

TEST_CASE("G²N does not count tasks one by one") {
  const Allocation plan = grid_greedy(std::vector<NodeCost>{{1}, {3}}, 4'000'000'000'000);
  CHECK(plan.shares == std::vector<std::uint64_t>{3'000'000'000'000, 1'000'000'000'000});
}

TEST_CASE("G²N refuses what has no answer") {
  CHECK_THROWS_AS(grid_greedy({}, 1), Error);
  CHECK_THROWS_AS(grid_greedy(std::vector<NodeCost>{{0}}, 1), Error);
  CHECK_THROWS_AS(grid_greedy(std::vector<NodeCost>{{1, -1}}, 1), Error);
}

}  // namespace
}  // namespace codims::scheduling
