#include "scheduler/placement.hpp"

#include <algorithm>
#include <cmath>
#include <codims/error.hpp>
#include <numeric>
#include <random>
#include <set>

namespace codims::scheduling {
namespace {

// Heaviest first, so that what a full depot cannot take is shared among the rest.
std::vector<std::size_t> replica_quotas(std::size_t blocks, std::size_t replicas,
                                        std::span<const double> weights) {
  std::vector<std::size_t> order(weights.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return weights[a] > weights[b]; });
  std::vector<double> weight_from(order.size() + 1, 0.0);
  for (std::size_t i = order.size(); i-- > 0;) {
    weight_from[i] = weight_from[i + 1] + weights[order[i]];
  }

  std::vector<std::size_t> quotas(weights.size());
  auto left = static_cast<double>(blocks * replicas);
  std::size_t unplaced = blocks * replicas;
  for (std::size_t i = 0; i < order.size(); ++i) {
    left -= std::min(static_cast<double>(blocks), left * (weights[order[i]] / weight_from[i]));
    const auto rest = static_cast<std::size_t>(std::llround(left));
    quotas[order[i]] = std::min(blocks, unplaced - std::min(rest, unplaced));
    unplaced -= quotas[order[i]];
  }
  return quotas;
}

}  // namespace

// A depot's j-th replica is due at a random point of the j-th of `quota` equal stretches of the
// blocks, and each block takes the depots that are due first. The last replicas of a depot can be
// put off only until it needs every block that is left.
std::vector<std::vector<NodeId>> place_replicas(std::size_t blocks, std::size_t replicas,
                                                std::span<const double> weights,
                                                std::uint64_t seed) {
  if (weights.empty()) throw Error(ErrorKind::resource, "there is no depot to hold the blocks");
  for (const double weight : weights) {
    if (!(weight > 0 && std::isfinite(weight))) {
      throw Error(ErrorKind::internal, "a depot's weight must be finite and positive");
    }
  }
  replicas = std::min(replicas, weights.size());
  const std::vector<std::size_t> quotas = replica_quotas(blocks, replicas, weights);

  std::mt19937_64 random(seed);
  std::vector<std::size_t> left = quotas;
  std::vector<double> due(weights.size());
  std::set<std::pair<double, NodeId>> by_due;
  std::set<std::pair<std::size_t, NodeId>, std::greater<>> by_left;
  const auto enqueue = [&](NodeId depot) {
    if (left[depot] == 0) return;
    const double jitter = std::ldexp(static_cast<double>(random()), -64);
    due[depot] = (quotas[depot] - left[depot] + jitter) / quotas[depot];
    by_due.emplace(due[depot], depot);
    by_left.emplace(left[depot], depot);
  };
  for (NodeId depot = 0; depot < weights.size(); ++depot) enqueue(depot);

  std::vector<std::vector<NodeId>> holders(blocks);
  for (std::size_t block = 0; block < blocks; ++block) {
    while (holders[block].size() < replicas) {
      const bool needs_every_block = by_left.begin()->first == blocks - block;
      const NodeId depot = needs_every_block ? by_left.begin()->second : by_due.begin()->second;
      by_due.erase({due[depot], depot});
      by_left.erase({left[depot]--, depot});
      holders[block].push_back(depot);
    }
    for (const NodeId depot : holders[block]) enqueue(depot);
  }
  return holders;
}

}  // namespace codims::scheduling
