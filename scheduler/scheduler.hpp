#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/actions.hpp"

namespace codims::scheduling {

struct NodeSpec {
  std::string name;
  // What one thread took for a unit of cost in earlier jobs.
  std::optional<double> seconds_per_unit;
  Seconds startup = 0;   // expected, from being added to being ready
  unsigned threads = 1;  // instances that run at once
  unsigned queued = 0;   // further instances that wait on the node, to hide latency
};

struct TaskSpec {
  double cost = 1;  // an estimate, in any unit that is the same throughout the job
  // A task with data runs only on the data's holders. Any other is free, and may name the node
  // that has its input, and the time that it takes longer on any other.
  std::optional<DataId> data;
  std::optional<NodeId> preferred;
  Seconds move_cost = 0;
};

// A user's error is none of these: it is not retried, so the caller cancels the job.
enum class Failure : std::uint8_t {
  node_trouble,  // retried; the node rests, and counts as lost if it keeps failing
  crash,         // the worker died; report each of its instances, with the same time
  missing_data,  // the node is no holder after all
};

struct Options {
  bool duplicate = true;
  bool replicate = true;
  unsigned max_crashes = 3;    // of one task
  unsigned max_setbacks = 20;  // of one task, by any cause
  std::size_t window_per_slot = 32;
  double probe_fraction = 0.05;
};

struct JobState;

// Schedules one job. It has no clock, thread or socket: report any number of events, then call
// `decide` and carry out its actions in order. Call it also when `next_tick` has come.
// Events about an instance or copy that has ended or been aborted are ignored.
class Scheduler {
 public:
  explicit Scheduler(const Options& options = {});
  ~Scheduler();

  // A node gets work once it is ready. Until it is lost, the job counts on it.
  NodeId add_node(const NodeSpec& spec, Seconds now);
  // Also brings back a lost node, with its data and without its instances.
  void node_ready(NodeId node, Seconds now);
  // Its instances and its copy end without an abort action.
  void node_lost(NodeId node, Seconds now);

  // Tasks may share data, and then all gain from a copy of it.
  DataId add_data(std::vector<NodeId> holders, double bytes);
  TaskId add_task(const TaskSpec& spec);

  // True for exactly one instance of each task: the one whose result is to be used.
  [[nodiscard]] bool instance_finished(InstanceId instance, Seconds now);
  void instance_failed(InstanceId instance, Failure failure, Seconds now);

  void copy_progressed(CopyId copy, double fraction);
  void copy_ended(CopyId copy, bool succeeded, Seconds now);

  // The next `decide` aborts all that runs, and none starts anything again.
  void cancel();

  [[nodiscard]] std::vector<Action> decide(Seconds now);
  // As of the last `decide`. Empty when only an event can change anything.
  std::optional<Seconds> next_tick() const;

  std::size_t unfinished_tasks() const;
  // The most unfinished tasks that are considered at once. Later ones wait their turn.
  std::size_t window() const;

 private:
  std::unique_ptr<JobState> job_;
};

}  // namespace codims::scheduling
