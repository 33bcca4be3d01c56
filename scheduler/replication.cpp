#include <algorithm>
#include <cmath>
#include <queue>

#include "scheduler/job_state.hpp"

namespace codims::scheduling {
namespace {

constexpr double copy_sample_weight = 0.5;
// A copy must shorten its task's wait by these factors. One that takes the receiver past its fair
// share may well make it the next straggler.
constexpr double gain_within_share = 1.25;
constexpr double gain_beyond_share = 2;
constexpr std::size_t donors_searched = 16;
constexpr double tasks_between_failed_copies = 4;

void record_copy_time(JobState& job, Node& node, double fraction) {
  const double bytes = std::max(job.data[node.copy->data].bytes * fraction, 1.0);
  const double sample = (job.now - node.copy->began) / bytes;
  const auto blend = [sample](double& estimate) {
    estimate = estimate > 0 ? std::lerp(estimate, sample, copy_sample_weight) : sample;
  };
  blend(node.copy_seconds_per_byte);
  // A copy that was cut short may speak only of this node's link.
  if (fraction == 1) blend(job.copy_seconds_per_byte);
}

void release_copy(JobState& job, Node& node) {
  job.data[node.copy->data].copying_to.reset();
  job.copy_nodes.erase(node.copy->id);
  node.copy.reset();
}

// When the tied work would end if it could be shared in proportion to speed.
Seconds fair_end(const JobState& job, const std::vector<NodeId>& pool) {
  double work = job.waiting_tied_cost;
  double speed = 0;
  for (const NodeId id : pool) {
    const Node& node = job.nodes[id];
    work += (node.thread_ends_sum - job.now * node.spec.threads) / node.unit_time;
    speed += node.spec.threads / node.unit_time;
  }
  return job.now + work / speed;
}

Seconds end_without_copy(const JobState& job, const Task& task) {
  Seconds end = never;
  for (const NodeId id : job.data[*task.spec.data].holders) {
    const Node& holder = job.nodes[id];
    if (holder.state != Node::State::lost) end = std::min(end, holder.end_if_last(task));
  }
  return end;
}

// Copies one of the donor's tasks whose holders all have more than their share without it. The
// donor will run its oldest tasks soon, so the search starts with the newest.
bool feed_from(JobState& job, const Node& donor, Node& node, Seconds fair) {
  const std::size_t count = std::min(donor.held.size(), lookahead);
  Task* best = nullptr;
  Seconds best_end = fair;
  for (std::size_t i = donor.held.size(); i-- > donor.held.size() - count;) {
    Task& task = job.task(donor.held[i]);
    if (!can_copy(job, task, node)) continue;
    const Seconds otherwise = end_without_copy(job, task);
    const Seconds here = std::max(end_after_copy(job, task, node),
                                  node.drained_at() + node.duration(task) / node.spec.threads);
    const double gain = here <= fair ? gain_within_share : gain_beyond_share;
    if (otherwise > best_end && gain * (here - job.now) < otherwise - job.now) {
      best = &task;
      best_end = otherwise;
    }
  }
  if (best != nullptr) start_copy(job, *best, node, best_end);
  return best != nullptr;
}

}  // namespace

bool can_copy(const JobState& job, const Task& task, const Node& node) {
  const Data& data = job.data[*task.spec.data];
  const auto is_ready = [&](NodeId id) { return job.nodes[id].state == Node::State::ready; };
  return job.options.replicate && job.speeds.informed() && !node.copy && !data.copying_to &&
         node.next_copy_at <= job.now && !has(data.holders, node.id) &&
         !has(task.failed_on, node.id) &&
         std::any_of(data.holders.begin(), data.holders.end(), is_ready);
}

Seconds end_after_copy(const JobState& job, const Task& task, const Node& node) {
  const double rate =
      node.copy_seconds_per_byte > 0 ? node.copy_seconds_per_byte : job.copy_seconds_per_byte;
  const Seconds arrival = job.now + job.data[*task.spec.data].bytes * rate;
  return std::max(arrival, node.next_free()) + node.duration(task);
}

void start_copy(JobState& job, Task& task, Node& node, Seconds otherwise) {
  Data& data = job.data[*task.spec.data];
  const Seconds allowed = otherwise - node.duration(task) - job.now;
  const double probe = job.options.probe_fraction;
  const Copy& copy = node.copy.emplace(Copy{job.next_copy++, task.id, *task.spec.data, job.now,
                                            job.now + probe * allowed, job.now + allowed});
  data.copying_to = node.id;
  job.next_copy_expiry = std::min(job.next_copy_expiry, copy.probe_deadline);
  job.copy_nodes.emplace(copy.id, node.id);
  set_home(job, task, node.id);

  std::vector<NodeId> sources = data.holders;
  std::erase_if(sources, [&](NodeId id) { return job.nodes[id].state != Node::State::ready; });
  job.actions.emplace_back(StartCopy{copy.id, task.id, copy.data, node.id, std::move(sources),
                                     probe, copy.probe_deadline, copy.deadline});
}

void end_copy(JobState& job, Node& node, bool succeeded) {
  const Copy copy = *node.copy;
  if (succeeded) {
    record_copy_time(job, node, 1);
    set_holder(job, copy.data, node.id, true);
    job.nodes_to_serve.push_back(node.id);
  } else {
    node.next_copy_at = job.now + tasks_between_failed_copies * job.speeds.typical_task();
    if (!job.is_done(copy.task)) set_home(job, job.task(copy.task), std::nullopt);
  }
  release_copy(job, node);
}

void abort_copy(JobState& job, Node& node) {
  job.actions.emplace_back(AbortCopy{node.copy->id, node.id});
  release_copy(job, node);
}

void abort_late_copies(JobState& job) {
  job.next_copy_expiry = never;
  for (auto entry = job.copy_nodes.begin(); entry != job.copy_nodes.end();) {
    Node& node = job.nodes[(entry++)->second];
    const Seconds expiry = node.copy->fraction < job.options.probe_fraction
                               ? node.copy->probe_deadline
                               : node.copy->deadline;
    if (job.now < expiry) {
      job.next_copy_expiry = std::min(job.next_copy_expiry, expiry);
      continue;
    }
    record_copy_time(job, node, std::max(node.copy->fraction, job.options.probe_fraction));
    job.actions.emplace_back(AbortCopy{node.copy->id, node.id});
    end_copy(job, node, false);
  }
}

void feed_hungry_nodes(JobState& job, const std::vector<NodeId>& pool) {
  if (job.waiting_tied == 0 || pool.empty() || !job.options.replicate) return;
  const Seconds fair = fair_end(job, pool);
  std::priority_queue<std::pair<Seconds, NodeId>> donors;
  const auto offer = [&](const Node& node) {
    if (node.state != Node::State::lost && !node.held.empty() && node.drained_at() > fair) {
      donors.emplace(node.drained_at(), node.id);
    }
  };
  for (const Node& node : job.nodes) offer(node);

  std::size_t fruitless = 0;
  for (const NodeId id : pool) {
    Node& node = job.nodes[id];
    if (node.copy || node.next_copy_at > job.now || node.drained_at() >= fair) continue;
    // A donor with nothing for this node has little for the slower ones that follow.
    while (!donors.empty()) {
      const Node& donor = job.nodes[donors.top().second];
      donors.pop();
      if (feed_from(job, donor, node, fair)) {
        offer(donor);
        fruitless = 0;
        break;
      }
      if (++fruitless == donors_searched) return;
    }
  }
}

}  // namespace codims::scheduling
