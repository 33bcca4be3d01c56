#include <algorithm>

#include "scheduler/job_state.hpp"

namespace codims::scheduling {
namespace {

void set_member(std::vector<TaskId>& sorted, TaskId task, bool member) {
  const auto place = std::lower_bound(sorted.begin(), sorted.end(), task);
  if (member) {
    sorted.insert(place, task);
  } else {
    sorted.erase(place);
  }
}

// Enters a task in every list and sum of waiting tasks, or takes it out of them.
void set_listed(JobState& job, const Task& task, bool listed) {
  const double cost = listed ? task.spec.cost : -task.spec.cost;
  const auto add_cost = [cost](double& sum) { sum = std::max(sum + cost, 0.0); };
  std::size_t& count = task.spec.data ? job.waiting_tied : job.waiting_free;
  count = listed ? count + 1 : count - 1;
  add_cost(task.spec.data ? job.waiting_tied_cost : job.waiting_free_cost);
  if (task.home) add_cost(job.nodes[*task.home].work);

  if (task.spec.data) {
    for (const NodeId holder : job.data[*task.spec.data].holders) {
      set_member(job.nodes[holder].held, task.id, listed);
      if (!task.home) add_cost(job.nodes[holder].work);
    }
  } else if (task.home) {
    set_member(job.nodes[*task.home].preferred, task.id, listed);
  } else if (listed) {
    job.homeless.insert(task.id);
  } else {
    job.homeless.erase(task.id);
  }
}

}  // namespace

void admit_tasks(JobState& job) {
  const TaskId end = std::min<TaskId>(job.tasks_added(), job.tasks_done + job.window.size());
  for (; job.first_pending < end; ++job.first_pending) {
    Task& task = job.task(job.first_pending);
    // Tasks admitted together may run in any order, but later ones overtake them only so far.
    task.due = end + (end - job.tasks_started) / 4;
    if (task.spec.data) job.data[*task.spec.data].admitted.push_back(task.id);
    enqueue(job, task);
  }
}

void enqueue(JobState& job, Task& task) {
  const std::optional<NodeId> preferred = task.spec.preferred;
  const bool stays = preferred && job.nodes[*preferred].state != Node::State::lost &&
                     !has(task.failed_on, *preferred);
  task.home = stays ? preferred : std::nullopt;
  task.state = Task::State::waiting;
  set_listed(job, task, true);
}

void set_home(JobState& job, Task& task, std::optional<NodeId> home) {
  if (task.state != Task::State::waiting) return;
  set_listed(job, task, false);
  task.home = home;
  set_listed(job, task, true);
}

void set_holder(JobState& job, DataId data_id, NodeId node, bool holds) {
  Data& data = job.data[data_id];
  if (has(data.holders, node) == holds) return;
  std::vector<Task*> waiting;
  for (const TaskId task : data.admitted) {
    if (job.task(task).state == Task::State::waiting) waiting.push_back(&job.task(task));
  }
  for (const Task* task : waiting) set_listed(job, *task, false);
  if (holds) {
    data.holders.push_back(node);
    job.nodes[node].data.push_back(data_id);
  } else {
    std::erase(data.holders, node);
  }
  for (Task* task : waiting) {
    if (!holds && task->home == node) task->home.reset();
    set_listed(job, *task, true);
  }
}

void start_instance(JobState& job, Task& task, Node& node) {
  if (task.state == Task::State::waiting) {
    set_listed(job, task, false);
    if (task.setbacks == 0) ++job.tasks_started;
    task.state = Task::State::running;
  }
  const InstanceId id = job.next_instance++;
  task.running_on.push_back(node.id);
  node.instances.push_back({id, task.id, task.spec.cost, node.move_cost(task), job.now,
                            node.book(node.duration(task)), !node.has_free_thread()});
  job.instance_nodes.emplace(id, node.id);
  job.actions.emplace_back(StartTask{id, task.id, node.id});
}

Instance remove_instance(JobState& job, Node& node, std::size_t position) {
  const Instance instance = node.instances[position];
  node.instances.erase(node.instances.begin() + static_cast<std::ptrdiff_t>(position));
  if (position < node.spec.threads && !node.has_free_thread()) {
    node.instances[node.spec.threads - 1].began = job.now;
  }
  node.idle_from = job.time_with_waiting_tasks;
  std::erase(job.task(instance.task).running_on, node.id);
  job.instance_nodes.erase(instance.id);
  job.nodes_to_serve.push_back(node.id);
  return instance;
}

void abort_instance(JobState& job, Node& node, std::size_t position) {
  const Instance instance = remove_instance(job, node, position);
  if (position < node.spec.threads) record_abort(job, node, instance);
  job.actions.emplace_back(AbortTask{instance.id, instance.task, node.id});
}

void complete(JobState& job, Task& task) {
  while (!task.running_on.empty()) {
    Node& rival = job.nodes[task.running_on.back()];
    abort_instance(job, rival, position_of(rival, task.id));
  }
  task.state = Task::State::done;
  if (task.spec.data) {
    Data& data = job.data[*task.spec.data];
    std::erase(data.admitted, task.id);
    if (--data.unfinished == 0 && data.copying_to) abort_copy(job, job.nodes[*data.copying_to]);
  }
  ++job.tasks_done;
  for (; !job.tasks.empty() && job.is_done(job.first_task); ++job.first_task) job.tasks.pop_front();
}

std::size_t position_of(const Node& node, TaskId task) {
  const auto found = std::find_if(node.instances.begin(), node.instances.end(),
                                  [task](const Instance& each) { return each.task == task; });
  return static_cast<std::size_t>(found - node.instances.begin());
}

}  // namespace codims::scheduling
