#pragma once

#include <codims/error.hpp>

#include "engine/depot/depot_space.hpp"
#include "engine/transport/worker_pool.hpp"

namespace codims {

// The blocks in one folder. Each data set has files of its own, so no set can harm another. Whoever
// can name a set may read it; that only its owner changes it is for the caller to see to. Safe to
// call from several threads, and several processes may use one folder.
class Depot {
 public:
  // With no error, the block is kept as asked.
  using Stored = std::function<void(const std::optional<Error>& error)>;

  explicit Depot(DepotFolder folder, DepotLimits limits = {});

  // Blocks that are not yet durable are dropped, without their callbacks.
  ~Depot();

  const DepotFolder& folder() const { return folder_; }

  // A replica or a cached copy that has been checked against its hash, as BlockStream gives it.
  std::optional<Bytes> read(const DataSetAccess& set, const BlockHash& hash);

  // For a reader that checks the hash itself.
  BlockFile read_unchecked(const DataSetAccess& set, const BlockHash& hash);

  BlockState check(const DataSetAccess& set, const BlockHash& hash, CheckDepth depth);

  // Whether a member has put a replica of the set here, which is what admits a guest's job.
  bool holds(const DataSetAccess& set) const;

  // `hash` must be hash_block of the bytes. It returns once they are written, and `done` runs once
  // they are kept: at once for the cache, and else on the depot's thread, so it must be brief.
  void put(const DataSetAccess& set, const BlockHash& hash, const Bytes& bytes, Keep keep,
           const Stored& done);

  // Returns how many blocks went. The set then takes no more, since a client that has died may
  // still have puts and copies on their way, and nothing would ever free those.
  std::size_t remove(const DataSetAccess& set);

  DepotUsage usage() { return space_.usage(); }

 private:
  class Draft;
  struct Unsynced {
    DataSetAccess set;
    std::string path;
    std::shared_ptr<Draft> draft;  // null if the file was there already
    Stored done;
    std::optional<Error> error = {};
  };

  void place(const DataSetAccess& set, const std::string& path, Draft* draft);
  void commit_unsynced();
  void uncache_older_blocks(const std::string& newest);

  const DepotFolder folder_;
  DepotSpace space_;
  std::mutex removal_mutex_;
  std::deque<std::pair<PublicKey, ReadToken>> removed_;  // the latest sets
  std::mutex mutex_;
  std::vector<Unsynced> unsynced_;
  std::deque<std::pair<std::string, std::size_t>> recent_;  // paths and costs; the committer's
  std::size_t recent_cost_ = 0;
  WorkerPool committer_{1};
};

}  // namespace codims
