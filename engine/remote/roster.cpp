#include "engine/remote/roster.hpp"

#include <algorithm>

namespace codims::jobs {
namespace {

constexpr double recruiting_period = 0.01;

}  // namespace

Roster::Roster(EngineManager& manager, const Forecast& forecast, scheduling::Scheduler& scheduler)
    : manager_(manager),
      forecast_(forecast),
      scheduler_(scheduler),
      node_of_(manager.members.size()) {
  for (std::size_t i = 0; i < node_of_.size(); ++i)
    member_by_key_[manager.members[i].where.key] = i;
}

std::vector<scheduling::NodeId> Roster::enlist_holders(const StoredReads& reads) {
  std::map<std::size_t, std::size_t> held;
  std::size_t most = 0;
  for (const StoredBlock& block : reads.blocks) {
    for (const NodeAddress& replica : block.replicas) {
      const auto found = member_by_key_.find(replica.key);
      if (found == member_by_key_.end()) continue;
      if (manager_.members[found->second].state == Member::State::lost) continue;
      most = std::max(most, ++held[found->second]);
    }
  }
  std::vector<scheduling::NodeId> holders;
  for (const auto& [member, count] : held) {
    if (count == most) holders.push_back(enlist(member));
  }
  return holders;
}

scheduling::NodeId Roster::enlist(std::size_t member) {
  std::optional<scheduling::NodeId>& id = node_of_[member];
  if (id) return *id;
  const Member& node = manager_.members[member];
  if (node.state == Member::State::unused) manager_.open(member);
  const double startup = node.state == Member::State::ready ? 0 : forecast_.startup(member);
  id = scheduler_.add_node(
      {node.name, forecast_.seconds_per_unit(member), startup, 1, queued_tasks}, now_seconds());
  member_of_.push_back(member);
  told_.push_back(Member::State::opening);
  return *id;
}

void Roster::recruit(std::uint64_t parts, double seconds_spent) {
  const double now = now_seconds();
  if (now < next_recruiting_) return;
  next_recruiting_ = now + recruiting_period;
  const std::vector<Member>& members = manager_.members;
  const scheduling::Allocation allocation =
      forecast_.allocate(members, parts, seconds_spent * static_cast<double>(member_of_.size()));
  for (std::size_t member = 0; member < members.size(); ++member) {
    // One that is slow to open for an earlier fragment is still better than none.
    const bool last_hope = allocation.seconds == 0 && members[member].state != Member::State::lost;
    if (allocation.shares[member] > 0 || last_hope) enlist(member);
  }
}

std::vector<std::size_t> Roster::follow_members() {
  std::vector<std::size_t> lost;
  for (scheduling::NodeId node = 0; node < member_of_.size(); ++node) {
    const Member::State state = manager_.members[member_of_[node]].state;
    if (state == told_[node] || state == Member::State::opening) continue;
    told_[node] = state;
    if (state == Member::State::ready) {
      scheduler_.node_ready(node, now_seconds());
      continue;
    }
    scheduler_.node_lost(node, now_seconds());
    lost.push_back(member_of_[node]);
    next_recruiting_ = 0;
  }
  return lost;
}

}  // namespace codims::jobs
