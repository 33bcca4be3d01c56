#pragma once

// Private to this folder. Invariants:
// - A task is pending until the window admits it. It then waits (the paper's HPQ) or runs (its
//   LPQ), and waits exactly when it has no instance. It has at most one instance on a node.
// - A waiting tied task is in `held` of each holder, lost ones too. A waiting free task is in
//   `preferred` of its home, or else in `homeless`. All three are in task order.
// - A node's first `threads` instances are taken to be running, and the others to be queued.
// - Forecasts date from the last review, or from the last time that the node was served.

#include <deque>
#include <limits>
#include <map>
#include <set>
#include <unordered_map>

#include "scheduler/scheduler.hpp"
#include "scheduler/speeds.hpp"
#include "scheduler/window.hpp"

namespace codims::scheduling {

inline constexpr Seconds never = std::numeric_limits<Seconds>::infinity();

// Smaller estimates are raised to this, so that times can be divided by costs.
inline constexpr double least_cost = 1e-12;

// A choice looks at no more than this many of the oldest candidates, however many wait.
inline constexpr std::size_t lookahead = 48;

// Moving work must shorten its wait by this factor, so that noise in the estimates moves nothing.
inline constexpr double worthwhile = 1.1;

struct Task {
  enum class State : std::uint8_t { pending, waiting, running, done };

  TaskId id;
  TaskSpec spec;
  State state = State::pending;
  unsigned setbacks = 0;
  // The one node whose `work` counts this task: the preferred node of a free task, or the node to
  // which a tied task's data was copied for it. With none, every holder counts it.
  std::optional<NodeId> home;
  // Once this many tasks have been started, this one has been passed over for too long.
  TaskId due = 0;
  std::vector<NodeId> running_on;
  std::vector<NodeId> failed_on;
  std::vector<NodeId> crashed_on;
};

struct Data {
  std::vector<NodeId> holders;
  std::vector<NodeId> false_holders;
  double bytes = 0;
  std::vector<TaskId> admitted;  // and unfinished
  std::size_t unfinished = 0;
  std::optional<NodeId> copying_to;
};

struct Instance {
  InstanceId id;
  TaskId task;
  double cost;
  Seconds move_cost;
  Seconds began;
  Seconds expected_end;
  bool was_queued;
};

struct Copy {
  CopyId id;
  TaskId task;
  DataId data;
  Seconds began;
  Seconds probe_deadline;
  Seconds deadline;
  double fraction = 0;
};

struct Node {
  enum class State : std::uint8_t { starting, ready, lost };

  NodeId id;
  State state = State::lost;
  // As measured, but raised while a running instance outlasts that.
  double unit_time = 1;
  // A min-heap of when each thread will be free, and their sum.
  std::vector<Seconds> thread_ends;
  Seconds thread_ends_sum = 0;
  double work = 0;  // the cost of the waiting tasks that count on this node

  NodeSpec spec;
  Seconds available_at = 0;  // the expected end of its start-up, or the end of a rest
  unsigned troubles_in_a_row = 0;
  Seconds idle_from = 0;  // on the clock `JobState::time_with_waiting_tasks`
  double patience = 1;
  std::vector<Instance> instances;
  std::vector<TaskId> held;
  std::vector<TaskId> preferred;
  std::vector<DataId> data;
  std::optional<Copy> copy;
  double copy_seconds_per_byte = 0;
  Seconds next_copy_at = -never;

  std::size_t slots() const { return std::size_t{spec.threads} + spec.queued; }
  bool usable(Seconds now) const { return state == State::ready && available_at <= now; }
  bool has_free_thread() const { return instances.size() < spec.threads; }
  Seconds next_free() const { return thread_ends.front(); }
  // When it would have done all that it has and all that counts on it.
  Seconds drained_at() const { return (thread_ends_sum + work * unit_time) / spec.threads; }

  Seconds move_cost(const Task& task) const;
  Seconds duration(const Task& task) const { return move_cost(task) + task.spec.cost * unit_time; }
  // When the task would end here if it were the next to start, and if it were the last.
  Seconds end_if_next(const Task& task) const { return next_free() + duration(task); }
  Seconds end_if_last(const Task& task) const;
  // Books the thread that is free first, and returns when it is free again.
  Seconds book(Seconds duration);
};

struct JobState {
  Options options;
  Seconds now = -never;
  Speeds speeds;
  Window window;
  std::vector<Node> nodes;
  std::vector<Data> data;
  std::deque<Task> tasks;  // from the oldest unfinished one on
  std::set<TaskId> homeless;
  std::unordered_map<InstanceId, NodeId> instance_nodes;
  std::map<CopyId, NodeId> copy_nodes;
  std::vector<Action> actions;

  TaskId first_task = 0;
  TaskId first_pending = 0;
  TaskId tasks_started = 0;
  TaskId tasks_done = 0;
  InstanceId next_instance = 0;
  CopyId next_copy = 0;
  std::size_t live_threads = 0;
  std::size_t live_slots = 0;
  std::size_t ready_nodes = 0;
  std::size_t ready_slots = 0;
  std::size_t waiting_tied = 0;
  std::size_t waiting_free = 0;
  double waiting_tied_cost = 0;
  double waiting_free_cost = 0;
  Seconds time_with_waiting_tasks = 0;
  double copy_seconds_per_byte = 0;  // for nodes that have not been measured

  // From the last review. A node's G²N share is as many free tasks of the mean cost as it can end
  // by the horizon. Donors are the nodes with preferred tasks, the last to be drained first.
  Seconds horizon = -never;
  double mean_free_cost = 0;
  std::set<std::pair<Seconds, NodeId>, std::greater<>> donors;

  // For the next `decide`.
  std::vector<NodeId> nodes_to_serve;
  std::vector<DataId> data_in_doubt;
  std::optional<FailJob> failure;
  std::size_t changes = 0;
  Seconds last_event = -never;
  Seconds last_review = -never;
  Seconds next_copy_expiry = never;  // or earlier
  bool stopped = false;

  Task& task(TaskId id) { return tasks[id - first_task]; }
  TaskId tasks_added() const { return first_task + tasks.size(); }
  bool is_done(TaskId id) { return id < first_task || task(id).state == Task::State::done; }
};

template <typename T>
bool has(const std::vector<T>& values, T value) {
  return std::find(values.begin(), values.end(), value) != values.end();
}

// queues.cpp: how tasks move between the states.
void admit_tasks(JobState& job);
void enqueue(JobState& job, Task& task);
void set_home(JobState& job, Task& task, std::optional<NodeId> home);
void set_holder(JobState& job, DataId data, NodeId node, bool holds);
void start_instance(JobState& job, Task& task, Node& node);
Instance remove_instance(JobState& job, Node& node, std::size_t position);
void abort_instance(JobState& job, Node& node, std::size_t position);
void complete(JobState& job, Task& task);
std::size_t position_of(const Node& node, TaskId task);

// forecast.cpp
void forecast(const JobState& job, Node& node);
void record_time(JobState& job, const Node& node, const Instance& instance, Seconds seconds);
void record_abort(JobState& job, const Node& node, const Instance& instance);
void plan_shares(JobState& job);

// assignment.cpp: starts a waiting task on a node with a free slot, if one should run there.
bool assign_task(JobState& job, Node& node);

// stragglers.cpp. `pool` is the usable nodes, fastest first.
bool duplicate_if_sooner(JobState& job, Task& task, Node& node);
void help_stragglers(JobState& job, const std::vector<NodeId>& pool);

// replication.cpp
bool can_copy(const JobState& job, const Task& task, const Node& node);
Seconds end_after_copy(const JobState& job, const Task& task, const Node& node);
// `otherwise` is when the task would end without the copy.
void start_copy(JobState& job, Task& task, Node& node, Seconds otherwise);
void end_copy(JobState& job, Node& node, bool succeeded);
void abort_copy(JobState& job, Node& node);
void abort_late_copies(JobState& job);
void feed_hungry_nodes(JobState& job, const std::vector<NodeId>& pool);

// failures.cpp
void handle_failure(JobState& job, Node& node, std::size_t position, Failure failure);
void lose_node(JobState& job, Node& node);
void check_feasible(JobState& job);
void set_node_state(JobState& job, Node& node, Node::State state);

}  // namespace codims::scheduling
