#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace codims::scheduling {

// A node that is given n > 0 tasks ends at startup + n * seconds_per_task.
struct NodeCost {
  double seconds_per_task = 1;  // positive; with transfer, and with all its threads at work
  double startup = 0;
};

struct Allocation {
  std::vector<std::uint64_t> shares;  // tasks for each node; 0 for a node that is not needed
  double seconds = 0;
};

// G²N, the grid greedy node algorithm: the shares of equal tasks that end soonest, and among those
// the ones on the fewest nodes. Its time does not grow with `tasks`. Throws if there are tasks and
// no nodes.
Allocation grid_greedy(std::span<const NodeCost> nodes, std::uint64_t tasks);

// The same allocation's `seconds` alone.
double grid_greedy_seconds(std::span<const NodeCost> nodes, std::uint64_t tasks);

}  // namespace codims::scheduling
