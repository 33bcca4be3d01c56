#include "scheduler/g2n.hpp"

#include <algorithm>
#include <cmath>
#include <codims/error.hpp>
#include <limits>
#include <numeric>

namespace codims::scheduling {
namespace {

double end_of(const NodeCost& node, std::uint64_t tasks) {
  return node.startup + static_cast<double>(tasks) * node.seconds_per_task;
}

// The most tasks, up to `limit`, that end by `time`. The quotient can be one off by rounding, which
// would break ties wrongly.
std::uint64_t capacity(const NodeCost& node, double time, std::uint64_t limit) {
  const double quotient = (time - node.startup) / node.seconds_per_task;
  const auto tasks =
      static_cast<std::uint64_t>(std::clamp(quotient, 0.0, static_cast<double>(limit)));
  if (tasks < limit && end_of(node, tasks + 1) <= time) return tasks + 1;
  return tasks > 0 && end_of(node, tasks) > time ? tasks - 1 : tasks;
}

void check_costs(std::span<const NodeCost> nodes) {
  if (nodes.empty()) throw Error(ErrorKind::resource, "there is no node to run on");
  for (const NodeCost& node : nodes) {
    if (!(node.seconds_per_task > 0 && node.startup >= 0 && std::isfinite(end_of(node, 1)))) {
      throw Error(ErrorKind::internal, "a node's costs must be finite and positive");
    }
  }
}

}  // namespace

// Giving each task in turn to the node that would end it first ends at the `tasks`-th least of all
// the nodes' possible ends. Bisection finds that end without visiting the others: `low` and `high`
// are always such ends, and enclose it.
double grid_greedy_seconds(std::span<const NodeCost> nodes, std::uint64_t tasks) {
  if (tasks == 0) return 0;
  check_costs(nodes);
  constexpr double infinity = std::numeric_limits<double>::infinity();
  double low = infinity;
  double high = infinity;
  for (const NodeCost& node : nodes) {
    low = std::min(low, end_of(node, 1));
    high = std::min(high, end_of(node, tasks));
  }
  while (low < high) {
    const double middle = std::min(std::midpoint(low, high), std::nextafter(high, low));
    std::uint64_t fitting = 0;
    double last_before = low;
    double first_after = high;
    for (const NodeCost& node : nodes) {
      const std::uint64_t count = capacity(node, middle, tasks);
      fitting = std::min(fitting + count, tasks);
      if (count > 0) last_before = std::max(last_before, end_of(node, count));
      first_after = std::min(first_after, end_of(node, count + 1));
    }
    if (fitting == tasks) {
      high = last_before;
    } else {
      low = std::max(first_after, std::nextafter(middle, infinity));
    }
  }
  return high;
}

Allocation grid_greedy(std::span<const NodeCost> nodes, std::uint64_t tasks) {
  Allocation result{{}, grid_greedy_seconds(nodes, tasks)};
  for (const NodeCost& node : nodes) result.shares.push_back(capacity(node, result.seconds, tasks));

  // Ties leave room to spare. Filling the roomiest nodes first leaves the most nodes out.
  std::vector<std::size_t> order(nodes.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return result.shares[a] > result.shares[b];
  });
  for (const std::size_t node : order) {
    result.shares[node] = std::min(result.shares[node], tasks);
    tasks -= result.shares[node];
  }
  return result;
}

}  // namespace codims::scheduling
