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
// again, and no forecast, however wrong, can stall the job. Each such trial in a row comes later.
bool out_of_patience(const JobState& job, const Node& node, const Task& task) {
  if (!node.instances.empty()) return false;
  const Seconds task_time =
      std::min(node.duration(task), node.patience * job.speeds.typical_task());
  return job.time_with_waiting_tasks - node.idle_from > patience_in_tasks * task_time;
}

bool is_candidate(const Node& holder, const Task& task) {
  return holder.state == Node::State::ready &&
         (task.failed_on.empty() || !has(task.failed_on, holder.id));
}

// The paper's key is the least unit time among the holders. Leaving out the node that asks keeps
// that order and breaks its ties. The factor of cost starts large tasks first.
double hpq_key(const JobState& job, const Task& task, const Node& node) {
  if (task.home && task.home != node.id) return 0;
  constexpr double sole_holder = 1e3;
  double best_other = sole_holder * node.unit_time;
  for (const NodeId id : job.data[*task.spec.data].holders) {
    const Node& other = job.nodes[id];
    if (id != node.id && is_candidate(other, task)) {
      best_other = std::min(best_other, other.unit_time);
    }
  }
  return task.spec.cost * best_other;
}

// True if the task has failed here, or another holder would end it sooner even as its last task.
bool leave_to_others(const JobState& job, const Task& task, const Node& node) {
  const Seconds wait_here = has(task.failed_on, node.id) ? never : node.end_if_next(task) - job.now;
  const auto is_better = [&](NodeId id) {
    const Node& other = job.nodes[id];
    return id != node.id && is_candidate(other, task) &&
           worthwhile * (other.end_if_last(task) - job.now) < wait_here;
  };
  const std::vector<NodeId>& holders = job.data[*task.spec.data].holders;
  return std::any_of(holders.begin(), holders.end(), is_better) &&
         !out_of_patience(job, node, task);
}

Task* choose_tied(JobState& job, const Node& node) {
  Task* best = nullptr;
  double best_key = -1;
  for (const TaskId id : oldest(node.held)) {
    Task& task = job.task(id);
    const double key = job.tasks_started >= task.due ? never : hpq_key(job, task, node);
    if (key <= best_key || leave_to_others(job, task, node)) continue;
    if (key == never) return &task;
    best = &task;
    best_key = key;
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
  if (out_of_patience(job, node, *task)) {
    job.speeds.distrust(node.id);
    node.patience *= 2;
  } else {
    node.patience = 1;
  }
  start_instance(job, *task, node);
  return true;
}

}  // namespace codims::scheduling
