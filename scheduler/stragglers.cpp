#include <algorithm>
#include <cmath>

#include "scheduler/job_state.hpp"

namespace codims::scheduling {
namespace {

constexpr double peer_range = 1.25;

// The key of the paper's LPQ.
Seconds expected_end(const JobState& job, const Task& task) {
  Seconds end = never;
  for (const NodeId id : task.running_on) {
    const Node& node = job.nodes[id];
    end = std::min(end, node.instances[position_of(node, task.id)].expected_end);
  }
  return end;
}

bool has_begun(const Node& node, const Task& task) {
  return position_of(node, task.id) < node.spec.threads;
}

// Each instance running on a node as fast as this one doubles the gain asked for, or a task far
// larger than its estimate would spread over the whole grid.
bool duplicate_pays(const JobState& job, const Task& task, const Node& node, Seconds end) {
  const auto peers = std::count_if(task.running_on.begin(), task.running_on.end(), [&](NodeId id) {
    return has_begun(job.nodes[id], task) && job.speeds.unit_time(id) < peer_range * node.unit_time;
  });
  const double gain = std::ldexp(worthwhile, static_cast<int>(peers));
  return gain * (end - job.now) < expected_end(job, task) - job.now;
}

bool may_duplicate(const JobState& job, const Task& task, const Node& node) {
  return !has(task.running_on, node.id) &&
         (!task.spec.data || has(job.data[*task.spec.data].holders, node.id));
}

// The idle node that would end the task first, among those that can start it at once.
Node* best_helper(JobState& job, const Task& task, const std::vector<NodeId>& fastest_idle) {
  Node* best = nullptr;
  const auto consider = [&](NodeId id) {
    Node& node = job.nodes[id];
    if (node.usable(job.now) && node.has_free_thread() && may_duplicate(job, task, node) &&
        (best == nullptr || node.duration(task) < best->duration(task))) {
      best = &node;
    }
  };
  for (const NodeId id : task.spec.data ? job.data[*task.spec.data].holders : fastest_idle) {
    consider(id);
  }
  if (task.spec.preferred) consider(*task.spec.preferred);
  return best;
}

// Copies a straggler's data to an idle node, if that beats what its holders can do.
bool copy_for_straggler(JobState& job, Task& task, const std::vector<NodeId>& fastest_idle,
                        Seconds with_helper) {
  for (const NodeId id : fastest_idle) {
    Node& node = job.nodes[id];
    if (!can_copy(job, task, node)) continue;
    const Seconds end = end_after_copy(job, task, node);
    if (worthwhile * (end - job.now) >= with_helper - job.now) return false;
    if (!duplicate_pays(job, task, node, end)) return false;
    start_copy(job, task, node, expected_end(job, task));
    return true;
  }
  return false;
}

}  // namespace

bool duplicate_if_sooner(JobState& job, Task& task, Node& node) {
  if (!job.options.duplicate || task.state != Task::State::running ||
      !may_duplicate(job, task, node) || !duplicate_pays(job, task, node, node.end_if_next(task))) {
    return false;
  }
  // An instance that has not begun is moved rather than doubled.
  for (const NodeId id : std::vector(task.running_on)) {
    Node& other = job.nodes[id];
    if (!has_begun(other, task)) abort_instance(job, other, position_of(other, task.id));
  }
  start_instance(job, task, node);
  return true;
}

void help_stragglers(JobState& job, const std::vector<NodeId>& pool) {
  if (!job.options.duplicate) return;
  const auto is_taken = [&](NodeId id) {
    return !job.nodes[id].has_free_thread() || job.nodes[id].copy;
  };
  std::vector<NodeId> fastest_idle;
  auto next = pool.begin();
  const auto refill = [&] {
    constexpr std::size_t helpers_asked = 8;
    std::erase_if(fastest_idle, is_taken);
    for (; next != pool.end() && fastest_idle.size() < helpers_asked; ++next) {
      if (!is_taken(*next)) fastest_idle.push_back(*next);
    }
    return !fastest_idle.empty();
  };
  if (!refill()) return;

  std::vector<std::pair<Seconds, TaskId>> lpq;
  for (const Node& node : job.nodes) {
    for (const Instance& instance : node.instances) {
      const Task& task = job.task(instance.task);
      if (task.running_on.front() == node.id) lpq.emplace_back(-expected_end(job, task), task.id);
    }
  }
  std::sort(lpq.begin(), lpq.end());
  for (auto entry = lpq.begin(); entry != lpq.end() && refill(); ++entry) {
    Task& task = job.task(entry->second);
    Node* helper = best_helper(job, task, fastest_idle);
    const Seconds with_helper = helper != nullptr ? helper->end_if_next(task) : never;
    if (task.spec.data && copy_for_straggler(job, task, fastest_idle, with_helper)) continue;
    if (helper != nullptr) duplicate_if_sooner(job, task, *helper);
  }
}

}  // namespace codims::scheduling
