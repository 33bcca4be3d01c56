#pragma once

#include <codims/block_store.hpp>
#include <functional>
#include <memory>
#include <span>

#include "engine/depot/block_state.hpp"
#include "engine/grid/keys.hpp"
#include "engine/transport/message.hpp"

namespace codims {

class Caller;

// The depot in the folder "depot" of $CODIMS_HOME, which is made on first use. Its address is that
// folder, so any process that may read the folder needs no node, and several may use it at once.
// It is a node's folder too: `codims node` serves it under the same key.
NodeAddress embedded_depot();

struct DepotClientOptions {
  KeyPair identity;
  // Present addresses, as from a grid file. They replace any other address given with those keys.
  std::vector<NodeAddress> known = {};
  // Called ten times a second by whatever waits. It throws to cancel.
  std::function<void()> check_cancelled = {};
  // Told once of each dead depot and each bad replica that a read went round.
  std::function<void(const std::string&)> warn = {};
  std::chrono::milliseconds patience = usual_patience;
};

// Why a depot did not do what it was asked. The error names the depot.
struct DepotFault {
  Error error;
  bool unreachable = false;  // otherwise it refused: no room, not a member, no good source
};

// Puts and copies for one data set, many at a time. For one thread, on which the callbacks run too,
// inside `put`, `copy` and `finish`. A callback may put and copy; what it throws comes out of the
// call that ran it. Dropping the writer abandons what is unfinished.
class BlockWriter {
 public:
  // With no fault, the block is durable on that depot.
  using Done = std::function<void(const std::optional<DepotFault>& fault)>;

  virtual ~BlockWriter() = default;

  // Waits while 64 MiB are on their way. `hash` is hash_block of the bytes. A corrupt replica is
  // replaced.
  virtual void put(const NodeAddress& depot, const BlockHash& hash, Bytes bytes, Done done) = 0;

  // The depot fetches the block from its replicas, unless it has a good one, and spreads its
  // fetches over them. The bytes pass through this process only to or from a folder.
  virtual void copy(const NodeAddress& depot, StoredBlock block, Done done) = 0;

  // Waits until every callback has run.
  virtual void finish() = 0;
};

struct BlockQuestion {
  NodeAddress depot;
  std::vector<BlockHash> blocks;
};

struct BlockAnswer {
  std::vector<BlockState> states;  // one for each block, unless there is a fault
  std::optional<DepotFault> fault;
};

// Talks to depots, be they nodes or folders. Safe to call from several threads. It opens no socket
// until it needs one, and must outlive its streams and writers.
class DepotClient final : public BlockStore {
 public:
  explicit DepotClient(DepotClientOptions options);
  ~DepotClient() override;

  // A data set comes to exist on a depot with its first block.
  DataSetAccess new_data_set() const;

  // The same for every client with this identity, so that what one run ships to a node with
  // Keep::cache the next finds there with CheckDepth::readable.
  DataSetAccess shipping_set() const;

  std::unique_ptr<BlockStream> read(const DataSetAccess& set,
                                    std::vector<StoredBlock> blocks) override;

  // For the set's owner, who must be a member of the nodes.
  std::unique_ptr<BlockWriter> write(const DataSetAccess& set, Keep keep = Keep::durable);

  // Asks all depots at once which of the set's blocks they hold. The token is enough. A question
  // with no blocks finds out whether the depot is there.
  std::vector<BlockAnswer> check(const DataSetAccess& set, std::span<const BlockQuestion> questions,
                                 CheckDepth depth);

  // For the set's owner. One result for each depot; one that never had the set has no fault.
  std::vector<std::optional<DepotFault>> remove(const DataSetAccess& set,
                                                std::span<const NodeAddress> depots);

  // With its present address, if that is known.
  NodeAddress locate(const NodeAddress& depot) const;

  // For other calls to the same nodes, over the same connections.
  Caller& caller();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace codims
