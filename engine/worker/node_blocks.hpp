#pragma once

#include "engine/worker/node_link.hpp"

namespace codims::jobs {

// Reads stored blocks through the worker's node. The client sends any that the node cannot get,
// as from a depot that only the client can reach.
class BlocksThroughNode final : public BlockStore {
 public:
  explicit BlocksThroughNode(NodeLink& link) : link_(link) {}

  std::unique_ptr<BlockStream> read(const DataSetAccess& set,
                                    std::vector<StoredBlock> blocks) override;

 private:
  NodeLink& link_;
};

}  // namespace codims::jobs
