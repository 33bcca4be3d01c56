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
    routes_.workers()->post([this, set, block, cancellation, done] {
      if (cancellation.cancelled()) return;
      if (const std::optional<Fetched> here = read_here(set, block)) return done(*here);
      fetch_and_cache(set, block, cancellation, done);
    });
  };
  return ordered_stream(std::move(blocks), start, std::move(check_cancelled));
}

std::unique_ptr<BlockStream> NodeBlocks::read(const DataSetAccess& set,
                                              std::vector<StoredBlock> blocks) {
  return read(set, std::move(blocks), {});
}

Bytes NodeBlocks::read_elsewhere(const DataSetAccess& set, const StoredBlock& block,
                                 std::function<void()> check_cancelled) {
  const auto start = std::bind_front(&NodeBlocks::fetch_and_cache, this, set);
  return ordered_stream({block}, start, std::move(check_cancelled))->next().value();
}

void NodeBlocks::copy(const DataSetAccess& set, StoredBlock block, Keep keep,
                      const Cancellation& cancellation, Depot::Stored done) {
  const std::uint64_t size = block.size;
  copies_->when_free(size, [this, set, block = std::move(block), keep, cancellation,
                            done = std::move(done)](const ByteBudget::Lease& lease) {
    if (cancellation.cancelled()) return;
    const auto store = [this, set, hash = block.hash, keep, done, lease](const Fetched& fetched) {
      if (fetched.error) return done(fetched.error);
      depot_.put(set, hash, fetched.bytes, keep,
                 [done, lease](const std::optional<Error>& error) { done(error); });
    };
    const std::optional<Fetched> here = read_here(set, block);
    if (!here) return fetch(set, block, cancellation, store);
    keep == Keep::cache ? done(here->error) : store(*here);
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

std::optional<Fetched> NodeBlocks::read_here(const DataSetAccess& set, const StoredBlock& block) {
  try {
    const std::optional<Bytes> bytes = depot_.read(set, block.hash);
    if (!bytes) return std::nullopt;
    // The memory that was set aside for the block went by the size given.
    if (bytes->size() == block.size) return Fetched{*bytes};
    throw Error(ErrorKind::data,
                fmt::format("block {} does not have the size given", block.hash.hex()));
  } catch (const std::exception&) {
    return Fetched{.error = current_error()};
  }
}

void NodeBlocks::fetch_and_cache(const DataSetAccess& set, const StoredBlock& block,
                                 const Cancellation& cancellation, const BlockFetcher::Done& done) {
  fetch(set, block, cancellation, [this, set, hash = block.hash, done](const Fetched& fetched) {
    if (!fetched.error) {
      depot_.put(set, hash, fetched.bytes, Keep::cache, [](const std::optional<Error>&) {});
    }
    done(fetched);
  });
}

void NodeBlocks::fetch(const DataSetAccess& set, StoredBlock block,
                       const Cancellation& cancellation, BlockFetcher::Done done) {
  // Its own replica is worth asking for only so that the error says what is wrong with it.
  if (block.replicas.size() > 1) {
    const PublicKey& self = routes_.identity().public_key;
    std::erase_if(block.replicas, [&](const NodeAddress& replica) { return replica.key == self; });
  }
  fetcher_.fetch(set, std::move(block), cancellation, std::move(done));
}

}  // namespace codims
