#include "scheduler/scheduler.hpp"

#include <algorithm>
#include <cmath>
#include <codims/error.hpp>
#include <utility>

#include "scheduler/job_state.hpp"

namespace codims::scheduling {
namespace {

// A review takes time in proportion to the grid, so it waits for a like number of changes.
constexpr std::size_t instances_per_change = 32;
constexpr double ticks_per_task = 8;
constexpr Seconds shortest_tick = 1e-3;

void require(bool condition, const char* message) {
  if (!condition) throw Error(ErrorKind::internal, message);
}

bool is_amount(double value) { return value >= 0 && std::isfinite(value); }

Node& known_node(JobState& job, NodeId id) {
  require(id < job.nodes.size(), "the scheduler was given an unknown node");
  return job.nodes[id];
}

void advance(JobState& job, Seconds now) {
  if (now <= job.now) return;
  if (job.waiting_free + job.waiting_tied > 0) job.time_with_waiting_tasks += now - job.now;
  job.now = now;
}

void note_event(JobState& job, Seconds now) {
  advance(job, now);
  job.last_event = job.now;
  ++job.changes;
}

// The node is null if the instance has ended.
std::pair<Node*, std::size_t> find_instance(JobState& job, InstanceId id) {
  const auto entry = job.instance_nodes.find(id);
  if (entry == job.instance_nodes.end() || job.stopped) return {nullptr, 0};
  Node& node = job.nodes[entry->second];
  std::size_t position = 0;
  while (node.instances[position].id != id) ++position;
  return {&node, position};
}

// The oldest task holds up the consumer. Once it is due, helping it comes before new work.
bool fill_slot(JobState& job, Node& node) {
  if (job.tasks.empty() || node.instances.size() >= node.slots()) return false;
  Task& first = job.tasks.front();
  return (job.tasks_started >= first.due && duplicate_if_sooner(job, first, node)) ||
         assign_task(job, node);
}

// The longer nothing happens, the less a closer look can gain.
Seconds next_review(const JobState& job) {
  const Seconds scale = std::max(job.speeds.typical_task(), job.last_review - job.last_event);
  return job.last_review + std::max(scale / ticks_per_task, shortest_tick);
}

// Looks at the whole grid: plans again, and finds work for every node that lacks some.
void review(JobState& job) {
  job.changes = 0;
  job.last_review = job.now;
  job.nodes_to_serve.clear();
  std::vector<std::pair<double, NodeId>> ranking;
  for (Node& node : job.nodes) {
    if (node.state != Node::State::lost) forecast(job, node);
    if (node.usable(job.now)) ranking.emplace_back(node.unit_time, node.id);
  }
  std::sort(ranking.begin(), ranking.end());
  std::vector<NodeId> pool(ranking.size());
  std::transform(ranking.begin(), ranking.end(), pool.begin(), [](auto row) { return row.second; });
  plan_shares(job);

  // One task for each node in turn, and no node queues one while another has a thread for it.
  for (const bool threads_only : {true, false}) {
    for (std::vector<NodeId> takers = pool; !takers.empty();) {
      std::erase_if(takers, [&](NodeId id) {
        Node& node = job.nodes[id];
        return (threads_only && !node.has_free_thread()) || !fill_slot(job, node);
      });
    }
  }
  feed_hungry_nodes(job, pool);
  help_stragglers(job, pool);
}

void serve_changed_nodes(JobState& job) {
  for (const NodeId id : std::exchange(job.nodes_to_serve, {})) {
    Node& node = job.nodes[id];
    if (!node.usable(job.now)) continue;
    forecast(job, node);
    while (fill_slot(job, node)) continue;
  }
}

void stop(JobState& job) {
  job.stopped = true;
  for (Node& node : job.nodes) {
    for (const Instance& instance : std::exchange(node.instances, {})) {
      job.actions.emplace_back(AbortTask{instance.id, instance.task, node.id});
    }
    if (node.copy) abort_copy(job, node);
  }
}

}  // namespace

Scheduler::Scheduler(const Options& options) : job_(std::make_unique<JobState>()) {
  job_->options = options;
}

Scheduler::~Scheduler() = default;

NodeId Scheduler::add_node(const NodeSpec& spec, Seconds now) {
  require(spec.threads > 0 && is_amount(spec.startup), "a node needs a thread and a start-up time");
  JobState& job = *job_;
  note_event(job, now);
  Node& node = job.nodes.emplace_back();
  node.id = static_cast<NodeId>(job.nodes.size() - 1);
  node.spec = spec;
  node.available_at = job.now + spec.startup;
  job.speeds.add_node(spec.seconds_per_unit);
  set_node_state(job, node, Node::State::starting);
  forecast(job, node);
  return node.id;
}

void Scheduler::node_ready(NodeId node_id, Seconds now) {
  JobState& job = *job_;
  Node& node = known_node(job, node_id);
  if (node.state == Node::State::ready) return;
  note_event(job, now);
  set_node_state(job, node, Node::State::ready);
  node.available_at = job.now;
  node.troubles_in_a_row = 0;
  node.idle_from = job.time_with_waiting_tasks;
  job.speeds.distrust(node_id);
  job.nodes_to_serve.push_back(node_id);
}

void Scheduler::node_lost(NodeId node_id, Seconds now) {
  note_event(*job_, now);
  lose_node(*job_, known_node(*job_, node_id));
}

DataId Scheduler::add_data(std::vector<NodeId> holders, double bytes) {
  require(is_amount(bytes), "the size of data must be finite and not negative");
  std::sort(holders.begin(), holders.end());
  holders.erase(std::unique(holders.begin(), holders.end()), holders.end());
  const auto id = static_cast<DataId>(job_->data.size());
  for (const NodeId holder : holders) known_node(*job_, holder).data.push_back(id);
  job_->data.push_back({.holders = std::move(holders), .bytes = bytes});
  return id;
}

TaskId Scheduler::add_task(const TaskSpec& spec) {
  JobState& job = *job_;
  require(is_amount(spec.cost) && is_amount(spec.move_cost),
          "a task's costs must be finite and not negative");
  require(!spec.data || *spec.data < job.data.size(), "the scheduler was given unknown data");
  require(!spec.data || !spec.preferred, "a task with data cannot prefer a node");
  if (spec.preferred) known_node(job, *spec.preferred);

  Task& task = job.tasks.emplace_back(Task{.id = job.tasks_added(), .spec = spec});
  task.spec.cost = std::max(spec.cost, least_cost);
  job.speeds.note_cost(task.spec.cost);
  if (spec.data && job.data[*spec.data].unfinished++ == 0) job.data_in_doubt.push_back(*spec.data);
  ++job.changes;
  return task.id;
}

bool Scheduler::instance_finished(InstanceId instance_id, Seconds now) {
  JobState& job = *job_;
  auto [node, position] = find_instance(job, instance_id);
  if (node == nullptr) return false;
  note_event(job, now);
  if (const std::size_t last_running = node->spec.threads - 1; position > last_running) {
    // The node ran it out of turn, so in the place of one that was thought to be running.
    node->instances[position].began = node->instances[last_running].began;
    std::swap(node->instances[position], node->instances[last_running]);
    position = last_running;
  }
  const Instance instance = remove_instance(job, *node, position);
  record_time(job, *node, instance, job.now - instance.began);
  node->troubles_in_a_row = 0;
  if (job.speeds.contended()) {
    job.window.back_off(job.now, job.speeds.typical_task());
  } else {
    job.window.recover();
  }
  complete(job, job.task(instance.task));
  return true;
}

void Scheduler::instance_failed(InstanceId instance_id, Failure failure, Seconds now) {
  const auto [node, position] = find_instance(*job_, instance_id);
  if (node == nullptr) return;
  note_event(*job_, now);
  handle_failure(*job_, *node, position, failure);
}

void Scheduler::copy_progressed(CopyId copy, double fraction) {
  const auto entry = job_->copy_nodes.find(copy);
  if (entry != job_->copy_nodes.end()) job_->nodes[entry->second].copy->fraction = fraction;
}

void Scheduler::copy_ended(CopyId copy, bool succeeded, Seconds now) {
  const auto entry = job_->copy_nodes.find(copy);
  if (entry == job_->copy_nodes.end()) return;
  note_event(*job_, now);
  end_copy(*job_, job_->nodes[entry->second], succeeded);
}

void Scheduler::cancel() { stop(*job_); }

std::vector<Action> Scheduler::decide(Seconds now) {
  JobState& job = *job_;
  advance(job, now);
  if (!job.stopped) check_feasible(job);
  if (!job.stopped && job.failure) {
    stop(job);
    job.actions.emplace_back(*job.failure);
  }
  if (!job.stopped && !job.tasks.empty()) {
    if (job.changes > 0 && job.instance_nodes.empty()) job.last_event = job.now;
    if (job.now >= job.next_copy_expiry) abort_late_copies(job);
    admit_tasks(job);
    if (job.changes * instances_per_change > job.instance_nodes.size() ||
        job.now >= next_review(job)) {
      review(job);
    }
    serve_changed_nodes(job);
  }
  return std::exchange(job.actions, {});
}

std::optional<Seconds> Scheduler::next_tick() const {
  const JobState& job = *job_;
  if (job.stopped || job.tasks.empty()) return std::nullopt;
  Seconds tick = never;
  if (!job.copy_nodes.empty()) tick = job.next_copy_expiry;
  if (job.instance_nodes.size() < job.ready_slots) tick = std::min(tick, next_review(job));
  return tick < never ? std::optional(tick) : std::nullopt;
}

std::size_t Scheduler::unfinished_tasks() const { return job_->tasks_added() - job_->tasks_done; }

std::size_t Scheduler::window() const { return job_->window.size(); }

}  // namespace codims::scheduling
