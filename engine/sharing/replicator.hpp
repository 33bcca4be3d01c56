#pragma once

#include <functional>

#include "engine/sharing/depots.hpp"

namespace codims::sharing {

// Brings every piece of an exNode to its number of replicas, and goes round depots that die or
// refuse. A piece lists a depot only once that depot has acknowledged it. The pieces of one block
// of a volume go to the same depots, so that the block's task can run on any of them.
class Replicator {
 public:
  // New replicas go to the depots `open`, in proportion to `weights`, or evenly if there are none.
  Replicator(ExNode& node, DepotClient& client, Runtime& runtime, std::vector<DepotId> open,
             std::vector<double> weights = {});

  // For a new data set. The plan is the same each time, so a second try finds the first one's work.
  void plan_placement();

  // Checks the listed replicas, and keeps only the good ones.
  Audit refresh(CheckDepth depth);

  // Works in rounds until nothing is left that can be done. Each round calls `send_missing`, which
  // may pass pieces that have no replica to `find` and `put`.
  void restore(const std::function<void()>& send_missing = {});

  // Lists the planned depots that already hold the piece. Returns whether any does.
  bool find(std::size_t piece);

  // Throws if too few depots are left for all of the piece's replicas.
  void put(std::size_t piece, Bytes bytes);

  bool complete() const;
  std::size_t bytes_copied() const { return bytes_copied_; }

  // Names the cause, if `complete` is false.
  Error shortfall() const;

 private:
  struct Depot {
    double weight = 0;  // 0 once it takes no more
    double load = 0;    // in bytes, planned or held
    bool dead = false;
  };

  std::vector<DepotId>& plan_for(std::size_t piece);
  void plan(std::size_t piece, DepotId depot);
  std::optional<DepotId> next_target(std::size_t piece);
  std::size_t open_count() const;
  std::size_t replica_count() const;
  void replicate(std::size_t piece);
  void settle(std::size_t piece, DepotId depot, const std::optional<DepotFault>& fault);
  void close(DepotId depot, const DepotFault& fault);
  void report_progress();

  ExNode& node_;
  DepotClient& client_;
  Runtime& runtime_;
  std::vector<DepotId> open_;
  std::vector<Depot> depots_;
  std::vector<std::vector<DepotId>> plans_;  // for each block
  std::unique_ptr<BlockWriter> writer_;
  std::optional<Error> last_fault_;
  bool sources_failed_ = false;  // in this round
  std::size_t held_ = 0;
  std::size_t bytes_copied_ = 0;
};

}  // namespace codims::sharing
