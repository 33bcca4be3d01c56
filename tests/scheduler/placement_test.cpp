#include "scheduler/placement.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <codims/error.hpp>
#include <numeric>
#include <random>
#include <set>

namespace codims::scheduling {
namespace {

std::vector<double> replica_counts(std::size_t blocks, std::size_t replicas,
                                   const std::vector<double>& weights) {
  std::vector<double> counts(weights.size());
  for (const auto& holders : place_replicas(blocks, replicas, weights)) {
    REQUIRE(holders.size() == std::min(replicas, weights.size()));
    REQUIRE(std::set(holders.begin(), holders.end()).size() == holders.size());
    for (const NodeId holder : holders) ++counts.at(holder);
  }
  return counts;
}

TEST_CASE("replicas lie on distinct depots, in proportion to their weights") {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::vector<double> weights(1 + random() % 20);
    for (double& weight : weights) weight = std::pow(1 + random() % 10, round % 2 == 0 ? 1 : 9);
    const std::size_t blocks = random() % 60;
    const std::size_t replicas = 1 + random() % 4;
    const std::vector<double> counts = replica_counts(blocks, replicas, weights);

    const double total = std::reduce(weights.begin(), weights.end());
    if (*std::max_element(weights.begin(), weights.end()) * replicas > total) continue;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      REQUIRE(std::abs(counts[i] - weights[i] / total * blocks * replicas) <= 1);
    }
  }
}

TEST_CASE("what the fastest depot cannot hold is shared in proportion") {
  CHECK(replica_counts(30, 2, {1, 1000, 2}) == std::vector<double>{10, 30, 20});
}

TEST_CASE("a depot shares its blocks with many others") {
  std::vector<std::set<NodeId>> partners(30);
  for (const auto& holders : place_replicas(600, 3, std::vector<double>(30, 1))) {
    for (const NodeId holder : holders) partners[holder].insert(holders.begin(), holders.end());
  }
  for (const auto& each : partners) CHECK(each.size() > 20);
}

TEST_CASE("placement refuses what has no answer") {
  CHECK_THROWS_AS(place_replicas(1, 1, {}), Error);
  CHECK_THROWS_AS(place_replicas(1, 1, std::vector<double>{1, 0}), Error);
}

}  // namespace
}  // namespace codims::scheduling
