#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "scheduler/job_state.hpp"

namespace codims::scheduling {
namespace {

constexpr Seconds first_rest = 0.05;
constexpr unsigned max_troubles_in_a_row = 6;

std::string node_names(const JobState& job, const std::vector<NodeId>& nodes) {
  constexpr std::size_t most_named = 8;
  if (nodes.empty()) return "none";
  std::string names;
  for (std::size_t i = 0; i < std::min(nodes.size(), most_named); ++i) {
    names += (i > 0 ? ", " : "") + job.nodes[nodes[i]].spec.name;
  }
  if (nodes.size() > most_named) names += fmt::format(" and {} more", nodes.size() - most_named);
  return names;
}

void fail(JobState& job, FailJob::Reason reason, TaskId task, std::vector<NodeId> nodes,
          const std::string& what) {
  if (job.failure) return;
  std::sort(nodes.begin(), nodes.end());
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  std::string message = fmt::format("{} (nodes: {})", what, node_names(job, nodes));
  job.failure = FailJob{reason, task, std::move(nodes), std::move(message)};
}

// The paper's promotion: a task whose last instance is gone returns to the HPQ.
void interrupt(JobState& job, Task& task, NodeId node) {
  if (!has(task.failed_on, node)) task.failed_on.push_back(node);
  if (++task.setbacks >= job.options.max_setbacks) {
    fail(job, FailJob::Reason::setbacks, task.id, task.failed_on,
         fmt::format("task {} was interrupted {} times", task.id, task.setbacks));
  }
  if (task.running_on.empty()) enqueue(job, task);
}

// Failures that arrive during a rest belong to the trouble that began it.
void rest(JobState& job, Node& node) {
  if (job.now < node.available_at) return;
  job.window.back_off(job.now, job.speeds.typical_task());
  node.available_at = job.now + std::ldexp(first_rest, static_cast<int>(node.troubles_in_a_row));
  if (++node.troubles_in_a_row < max_troubles_in_a_row) return;
  for (const Instance& instance : node.instances) {
    job.actions.emplace_back(AbortTask{instance.id, instance.task, node.id});
  }
  if (node.copy) job.actions.emplace_back(AbortCopy{node.copy->id, node.id});
  lose_node(job, node);
}

void blame_crash(JobState& job, Task& task, NodeId node) {
  task.crashed_on.push_back(node);
  if (task.crashed_on.size() < job.options.max_crashes) return;
  fail(job, FailJob::Reason::crashes, task.id, task.crashed_on,
       fmt::format("task {} crashed its worker {} times", task.id, task.crashed_on.size()));
}

}  // namespace

void handle_failure(JobState& job, Node& node, std::size_t position, Failure failure) {
  const Instance instance = remove_instance(job, node, position);
  Task& task = job.task(instance.task);
  // An instance that moved up only as this crash was being reported had not begun.
  const bool had_begun =
      position < node.spec.threads && !(instance.was_queued && instance.began == job.now);
  if (failure == Failure::crash && had_begun) blame_crash(job, task, node.id);
  if (failure == Failure::missing_data && task.spec.data) {
    set_holder(job, *task.spec.data, node.id, false);
    job.data[*task.spec.data].false_holders.push_back(node.id);
    job.data_in_doubt.push_back(*task.spec.data);
  }
  interrupt(job, task, node.id);
  if (failure == Failure::node_trouble) rest(job, node);
}

void set_node_state(JobState& job, Node& node, Node::State state) {
  const auto count = [&](auto change) {
    if (node.state == Node::State::lost) return;
    job.live_threads = change(job.live_threads, node.spec.threads);
    job.live_slots = change(job.live_slots, node.slots());
    if (node.state != Node::State::ready) return;
    job.ready_nodes = change(job.ready_nodes, 1);
    job.ready_slots = change(job.ready_slots, node.slots());
  };
  count(std::minus<std::size_t>());
  node.state = state;
  count(std::plus<std::size_t>());
  job.window.set_bounds(job.live_threads / 2, job.live_slots * job.options.window_per_slot);
}

void lose_node(JobState& job, Node& node) {
  set_node_state(job, node, Node::State::lost);
  while (!node.instances.empty()) {
    const Instance instance = remove_instance(job, node, node.instances.size() - 1);
    interrupt(job, job.task(instance.task), node.id);
  }
  if (node.copy) end_copy(job, node, false);
  while (!node.preferred.empty()) set_home(job, job.task(node.preferred.back()), std::nullopt);
  for (const TaskId id : std::vector(node.held)) {
    if (job.task(id).home == node.id) set_home(job, job.task(id), std::nullopt);
  }
  job.data_in_doubt.insert(job.data_in_doubt.end(), node.data.begin(), node.data.end());
}

void check_feasible(JobState& job) {
  const auto is_lost = [&](NodeId id) { return job.nodes[id].state == Node::State::lost; };
  if (job.live_slots == 0 && !job.tasks.empty()) {
    std::vector<NodeId> all;
    for (const Node& node : job.nodes) all.push_back(node.id);
    fail(job, FailJob::Reason::no_node, job.first_task, all,
         fmt::format("no node is left to run task {}", job.first_task));
  }
  for (const DataId id : std::exchange(job.data_in_doubt, {})) {
    const Data& data = job.data[id];
    if (job.failure) return;
    if (data.unfinished == 0 || !std::all_of(data.holders.begin(), data.holders.end(), is_lost)) {
      continue;
    }
    const auto task = std::find_if(job.tasks.begin(), job.tasks.end(), [id](const Task& each) {
      return each.spec.data == id && each.state != Task::State::done;
    });
    std::vector<NodeId> nodes = data.holders;
    nodes.insert(nodes.end(), data.false_holders.begin(), data.false_holders.end());
    fail(job, FailJob::Reason::no_holder, task->id, nodes,
         fmt::format("no live node holds the data of task {}", task->id));
  }
}

}  // namespace codims::scheduling
