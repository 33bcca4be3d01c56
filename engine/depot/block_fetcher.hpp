#pragma once

#include <set>

#include "engine/depot/depot_routes.hpp"
#include "engine/depot/source_pace.hpp"

namespace codims {

struct Fetched {
  Bytes bytes = {};
  std::optional<Error> error = {};  // names the block and its depots
};

// Gets each block from the replica that should have it here soonest, and asks another as well when
// that one is late. Safe to call from several threads.
class BlockFetcher {
 public:
  using Done = std::function<void(Fetched)>;
  using Warn = std::function<void(const std::string&)>;

  // `warn` must be brief. The routes' workers must stop before this is destroyed.
  BlockFetcher(DepotRoutes& routes, Warn warn) : routes_(routes), warn_(std::move(warn)) {}
  ~BlockFetcher();

  // Never waits, so bound what you start. `done` runs later, on a worker, with checked bytes.
  void fetch(const DataSetAccess& set, StoredBlock block, const Cancellation& cancellation,
             Done done);

 private:
  using Time = SourcePace::Clock::time_point;
  struct Source {
    SourcePace pace;
    bool reported_dead = false;
    std::set<BlockHash> reported_blocks;
  };
  struct Attempt;
  struct Fetch;
  using FetchPtr = std::shared_ptr<Fetch>;

  Attempt* best_untried(Fetch& fetch, Time now) const;
  void try_replica(const FetchPtr& fetch, Attempt& attempt, Time now);
  void take_reply(const FetchPtr& fetch, Attempt& attempt, const Reply& reply);
  void report(const Fetch& fetch, const Attempt& attempt, bool dead);
  void try_next_or_fail(const FetchPtr& fetch, Time now);
  void end(const FetchPtr& fetch, Time now);
  void hurry_late_fetches();

  DepotRoutes& routes_;
  const Warn warn_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::pair<PublicKey, std::string>, Source> sources_;
  std::set<FetchPtr> active_;
  double typical_pace_ = 1 / 20e6;  // seconds for a byte; a guess until a block has come
  bool stopping_ = false;
  std::thread timer_;
};

}  // namespace codims
