#pragma once

#include <map>

#include "engine/depot/byte_budget.hpp"
#include "engine/depot/depot.hpp"
#include "engine/depot/ordered_stream.hpp"

namespace codims {

// How a node's services get at blocks: from its depot, or else from the replicas on other nodes,
// which it asks as a guest with the set's token. It never opens a folder that a replica names.
// Nothing here asks who wants it: serve a guest only if `Depot::holds` the set. Safe to call from
// several threads.
class NodeBlocks final : public BlockStore {
 public:
  NodeBlocks(Depot& depot, std::chrono::milliseconds patience, BlockFetcher::Warn warn);
  ~NodeBlocks() override;

  // What is fetched is also cached, if there is room. A stream waits for peers, so it is for a
  // service's own threads. `check_cancelled` is called ten times a second, and throws to cancel.
  std::unique_ptr<BlockStream> read(const DataSetAccess& set, std::vector<StoredBlock> blocks,
                                    std::function<void()> check_cancelled);
  std::unique_ptr<BlockStream> read(const DataSetAccess& set,
                                    std::vector<StoredBlock> blocks) override;

  // The same, for one block that the depot was just found to lack.
  Bytes read_elsewhere(const DataSetAccess& set, const StoredBlock& block,
                       std::function<void()> check_cancelled);

  // Sees to it that the depot keeps a good copy. Never waits, and any number may be started.
  // `done` runs later, on another thread, and must be brief.
  void copy(const DataSetAccess& set, StoredBlock block, Keep keep,
            const Cancellation& cancellation, Depot::Stored done);

  // A guest must not choose whom the node calls. So its replicas keep only the depots that members
  // have named since the node started, at the addresses that they gave.
  void vouch_for(std::span<const NodeAddress> replicas);
  void keep_vouched(std::vector<NodeAddress>& replicas) const;

 private:
  // The block or an error, unless the depot has no good copy. For a worker.
  std::optional<Fetched> read_here(const DataSetAccess& set, const StoredBlock& block);

  void fetch(const DataSetAccess& set, StoredBlock block, const Cancellation& cancellation,
             BlockFetcher::Done done);
  void fetch_and_cache(const DataSetAccess& set, const StoredBlock& block,
                       const Cancellation& cancellation, const BlockFetcher::Done& done);

  Depot& depot_;
  mutable std::mutex mutex_;
  std::map<PublicKey, std::string> vouched_;
  DepotRoutes routes_;
  BlockFetcher fetcher_;
  const std::shared_ptr<ByteBudget> copies_ = std::make_shared<ByteBudget>(routes_.workers());
};

}  // namespace codims
