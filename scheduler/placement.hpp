#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "scheduler/actions.hpp"

namespace codims::scheduling {

// For each block, min(replicas, depots) distinct depots, as indices into `weights`, which are
// positive. A depot's count is within one of its proportion, except that none holds a block twice.
// Any run of consecutive blocks is spread widely, and so are the partners of each depot.
std::vector<std::vector<NodeId>> place_replicas(std::size_t blocks, std::size_t replicas,
                                                std::span<const double> weights,
                                                std::uint64_t seed = 0);

}  // namespace codims::scheduling
