#include <algorithm>
#include <span>

#include "scheduler/job_state.hpp"

namespace codims::scheduling {
namespace {

constexpr double patience_in_tasks = 4;
constexpr std::size_t donors_asked = 4;

std::span<const TaskId> oldest(const std::vector<TaskId>& tasks) {
  return {tasks.data(), std::min(tasks.size(), lookahead)};
}

// A node that has long stood by while tasks waited stops leaving them to others. That measures it
// again, and no forecast, however wrong, can stall the job.
bool out_of_patience(const JobState& job, const Node& node, const Task& task) {
  return node.instances.empty() &&
         job.time_with_waiting_tasks - node.idle_from > patience_in_tasks * node.duration(task);
}

// The paper's key is the least unit time among the holders. Leaving out the node that asks keeps
// that order and breaks its ties. The factor of cost starts large tasks first.
std::optional<double> hpq_key(const JobState& job, const Task& task, const Node& node) {
  constexpr double sole_holder = 1e3;
  double best_other = sole_holder * node.unit_time;
  const bool failed_here = has(task.failed_on, node.id);
  const Seconds end_here = node.end_if_next(task);
  bool better_elsewhere = false;
  for (const NodeId id : job.data[*task.spec.data].holders) {
    const Node& other = job.nodes[id];
    if (id == node.id || other.state != Node::State::ready || has(task.failed_on, id)) continue;
    best_other = std::min(best_other, other.unit_time);
    better_elsewhere |=
        failed_here || worthwhile * (other.end_if_last(task) - job.now) < end_here - job.now;
  }
  if (better_elsewhere && !out_of_patience(job, node, task)) return std::nullopt;
  const bool meant_for_another = task.home && task.home != node.id;
  return meant_for_another ? 0 : task.spec.cost * best_other;
}

Task* choose_tied(JobState& job, const Node& node) {
  Task* best = nullptr;
  double best_key = -1;
  for (const TaskId id : oldest(node.held)) {
    Task& task = job.task(id);
    const std::optional<double> key = hpq_key(job, task, node);
    if (key && job.tasks_started >= task.due) return &task;
    if (key && *key > best_key) {
      best = &task;
      best_key = *key;
    }
  }
  return best;
}

bool within_share(const JobState& job, const Node& node, Seconds allowance = 0) {
  return node.next_free() + job.mean_free_cost * node.unit_time <= job.horizon + allowance;
}

Task* choose_preferred(JobState& job, const Node& node) {
  for (const TaskId id : oldest(node.preferred)) {
    Task& task = job.task(id);
    if (within_share(job, node, task.spec.move_cost) || out_of_patience(job, node, task)) {
      return &task;
    }
  }
  return nullptr;
}

// After a failure, any node where the task has not failed will do.
bool suits_retry(const JobState& job, const Task& task, const Node& node) {
  const auto failed_and_ready =
      std::count_if(task.failed_on.begin(), task.failed_on.end(),
                    [&](NodeId id) { return job.nodes[id].state == Node::State::ready; });
  return !has(task.failed_on, node.id) ||
         static_cast<std::size_t>(failed_and_ready) == job.ready_nodes;
}

Task* choose_homeless(JobState& job, const Node& node) {
  std::size_t seen = 0;
  for (const TaskId id : job.homeless) {
    Task& task = job.task(id);
    const bool suits =
        task.failed_on.empty() ? within_share(job, node) : suits_retry(job, task, node);
    if (suits || out_of_patience(job, node, task)) return &task;
    if (task.failed_on.empty() || ++seen == lookahead) break;
  }
  return nullptr;
}

// G²N's move: from the node that ends last, if the receiver would end the task before that.
Task* take_from_donor(JobState& job, const Node& node) {
  const bool has_share = within_share(job, node);
  auto entry = job.donors.begin();
  for (std::size_t asked = 0; asked < donors_asked && entry != job.donors.end(); ++asked, ++entry) {
    const Node& donor = job.nodes[entry->second];
    for (const TaskId id : oldest(donor.preferred)) {
      Task& task = job.task(id);
      const bool pays = has_share && worthwhile * (node.end_if_next(task) - job.now) <
                                         donor.end_if_last(task) - job.now;
      const bool cheap = task.spec.move_cost <= task.spec.cost * node.unit_time;
      if (has(task.failed_on, node.id)) continue;
      if (!pays && !(cheap && out_of_patience(job, node, task))) continue;
      job.donors.erase(entry);
      if (donor.preferred.size() > 1) {
        job.donors.emplace(donor.drained_at() - donor.duration(task) / donor.spec.threads,
                           donor.id);
      }
      return &task;
    }
  }
  return nullptr;
}

Task* older(Task* a, Task* b) { return a == nullptr || (b != nullptr && b->id < a->id) ? b : a; }

}  // namespace

bool assign_task(JobState& job, Node& node) {
  Task* task = choose_tied(job, node);
  if (job.waiting_free > 0) {
    task = older(task, older(choose_preferred(job, node), choose_homeless(job, node)));
    if (task == nullptr) task = take_from_donor(job, node);
  }
  if (task == nullptr) return false;
  if (out_of_patience(job, node, *task)) job.speeds.distrust(node.id);
  start_instance(job, *task, node);
  return true;
}

}  // namespace codims::scheduling
