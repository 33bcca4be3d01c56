#pragma once

#include "engine/depot/block_fetcher.hpp"
#include "engine/depot/depot_client.hpp"

namespace codims {

// `attend` runs on the writer's thread, ten times a second while it waits, and may throw.
std::unique_ptr<BlockWriter> depot_writer(DepotRoutes& routes, BlockFetcher& fetcher,
                                          const DataSetAccess& set, Keep keep,
                                          std::function<void()> attend);

// Nothing if the reply is an answer.
std::optional<DepotFault> depot_fault(const DepotRoutes& routes, const NodeAddress& depot,
                                      const Reply& reply);

}  // namespace codims
