#include "engine/node/node_blocks.hpp"

#include <fmt/core.h>

namespace codims {

NodeBlocks::NodeBlocks(Depot& depot, std::chrono::milliseconds patience, BlockFetcher::Warn warn)
    : depot_(depot),
      routes_(depot.folder().identity(), {}, patience, Folders::refuse),
      fetcher_(routes_, std::move(warn)) {}

NodeBlocks::~NodeBlocks() { routes_.workers()->stop(); }

std::unique_ptr<BlockStream> NodeBlocks::read(const DataSetAccess& set,
                                              std::vector<StoredBlock> blocks,
                                              std::function<void()> check_cancelled) {
  const auto start = [this, set](const StoredBlock& block, const Cancellation& cancellation,
                                 const BlockFetcher::Done& done) {
    const auto cache = [this, set, hash = block.hash, done](const Fetched& fetched, bool was_here) {
      if (!was_here && !fetched.error) {
        depot_.put(set, hash, fetched.bytes, Keep::cache, [](const std::optional<Error>&) {});
      }
      done(fetched);
    };
    routes_.workers()->post(
        [this, set, block, cancellation, cache] { obtain(set, block, cancellation, cache); });
  };
  return ordered_stream(std::move(blocks), start, std::move(check_cancelled));
}

std::unique_ptr<BlockStream> NodeBlocks::read(const DataSetAccess& set,
                                              std::vector<StoredBlock> blocks) {
  return read(set, std::move(blocks), {});
}

void NodeBlocks::copy(const DataSetAccess& set, StoredBlock block, Keep keep,
                      const Cancellation& cancellation, Depot::Stored done) {
  const std::uint64_t size = block.size;
  copies_->when_free(size, [this, set, block = std::move(block), keep, cancellation,
                            done = std::move(done)](const ByteBudget::Lease& lease) {
    const auto store = [this, set, hash = block.hash, keep, done, lease](const Fetched& fetched,
                                                                         bool was_here) {
      if (fetched.error || (was_here && keep == Keep::cache)) return done(fetched.error);
      depot_.put(set, hash, fetched.bytes, keep,
                 [done, lease](const std::optional<Error>& error) { done(error); });
    };
    obtain(set, block, cancellation, store);
  });
}

void NodeBlocks::vouch_for(std::span<const NodeAddress> replicas) {
  const std::lock_guard lock(mutex_);
  for (const NodeAddress& replica : replicas) vouched_[replica.key] = replica.address;
}

void NodeBlocks::keep_vouched(std::vector<NodeAddress>& replicas) const {
  const std::lock_guard lock(mutex_);
  std::erase_if(replicas, [&](const NodeAddress& one) { return !vouched_.contains(one.key); });
  for (NodeAddress& replica : replicas) replica.address = vouched_.at(replica.key);
}

void NodeBlocks::obtain(const DataSetAccess& set, StoredBlock block,
                        const Cancellation& cancellation,
                        const std::function<void(const Fetched&, bool)>& done) {
  if (cancellation.cancelled()) return;
  Fetched local;
  try {
    if (const std::optional<Bytes> bytes = depot_.read(set, block.hash)) {
      // The memory that was set aside for the block went by the size given.
      if (bytes->size() != block.size) {
        throw Error(ErrorKind::data,
                    fmt::format("block {} does not have the size given", block.hash.hex()));
      }
      local.bytes = *bytes;
    }
  } catch (const std::exception&) {
    local.error = current_error();
  }
  if (local.bytes.owner || local.error) return done(local, true);
  // Its own replica is worth asking for only so that the error says what is wrong with it.
  if (block.replicas.size() > 1) {
    const PublicKey& self = routes_.identity().public_key;
    std::erase_if(block.replicas, [&](const NodeAddress& replica) { return replica.key == self; });
  }
  fetcher_.fetch(set, std::move(block), cancellation,
                 [done](const Fetched& fetched) { done(fetched, false); });
}

}  // namespace codims
