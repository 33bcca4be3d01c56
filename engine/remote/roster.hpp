#pragma once

#include <codims/stored_task.hpp>

#include "engine/remote/forecast.hpp"
#include "scheduler/scheduler.hpp"

namespace codims::jobs {

// Decides which members one scheduler gets as its nodes, and opens the job on them. It needs the
// manager's mutex.
class Roster {
 public:
  // A worker runs one task at a time on all its threads, and the next waits on its node.
  static constexpr unsigned queued_tasks = 1;

  Roster(EngineManager& manager, const Forecast& forecast, scheduling::Scheduler& scheduler);

  // The member of each of the scheduler's nodes.
  const std::vector<std::size_t>& members() const { return member_of_; }
  std::optional<scheduling::NodeId> node_of(std::size_t member) const { return node_of_[member]; }

  // The members that hold as many of the blocks as any does. They fetch the rest.
  std::vector<scheduling::NodeId> enlist_holders(const StoredReads& reads);

  // Now and then, adds the members that G²N gives a share of work in that many parts.
  void recruit(std::uint64_t parts, double seconds_spent);

  // Tells the scheduler which members have become ready or been lost, and returns the lost.
  std::vector<std::size_t> follow_members();

 private:
  scheduling::NodeId enlist(std::size_t member);

  EngineManager& manager_;
  const Forecast& forecast_;
  scheduling::Scheduler& scheduler_;
  std::map<PublicKey, std::size_t> member_by_key_;
  std::vector<std::optional<scheduling::NodeId>> node_of_;
  std::vector<std::size_t> member_of_;
  std::vector<Member::State> told_;  // to the scheduler, of each of its nodes
  double next_recruiting_ = 0;
};

}  // namespace codims::jobs
