#pragma once

#include "engine/remote/roster.hpp"
#include "engine/remote/work.hpp"
#include "engine/task_watcher.hpp"
#include "scheduler/timeline.hpp"

namespace codims::jobs {

// No node is left, or none that can run a task.
class NoNodeLeft : public Error {
 public:
  using Error::Error;
};

// What the dispatchers of one fragment share.
struct Deployment {
  std::shared_ptr<EngineManager> manager;
  Forecast forecast;
  std::string suspects;  // the programs to name if a worker crashes
  scheduling::Timeline* timeline = nullptr;
  TaskWatcher* watcher = nullptr;
};

// Carries out the scheduler's decisions for one run of a fragment, and gives each task's result
// once. Its calls are for one thread; the nodes' answers drive it in between.
class Dispatcher : public std::enable_shared_from_this<Dispatcher> {
 public:
  explicit Dispatcher(const Deployment& deployment);

  // `more_to_come` is whether tasks other than continuations may follow.
  void submit(std::vector<Work> tasks, bool more_to_come);

  // Results that have come, perhaps after a short wait for one. Throws if the run has failed.
  std::vector<TaskResult> take_results(bool wait);

  // How many unfinished tasks keep the nodes busy.
  std::size_t wanted_tasks(bool tied_to_data);

  // Aborts what still runs, and adds the nodes' speeds to the history.
  void close(bool ran_to_end);

 private:
  // What a node has done in the whole run, which says more of the next than its last few tasks do.
  struct Service {
    double units = 0;
    double seconds = 0;
    double last_end = 0;
  };
  struct Instance {
    std::uint64_t number;  // of the task
    std::size_t member;
    double begin;
    std::uint64_t job = 0;  // 0 until it has been sent
    Caller::CallId call = 0;
    double units = 0;  // once it is done
  };

  template <class Handle>
  auto callback(Handle handle);

  void start_scheduler();
  void add_task(const Work& work);
  void tend_roster();
  void pump();

  void act(const scheduling::StartTask& start);
  void act(const scheduling::AbortTask& abort);
  void act(const scheduling::StartCopy& copy);
  void act(const scheduling::AbortCopy& abort);
  void act(const scheduling::FailJob& failure);

  Member& member_of(scheduling::NodeId node) const { return members_[roster_->members()[node]]; }
  void send_unsent();
  void on_task_end(scheduling::InstanceId id, const Reply& reply, TaskResult result);
  std::vector<scheduling::InstanceId> instances_on(std::size_t member) const;
  void forget(scheduling::InstanceId id, scheduling::Timeline::Kind outcome);
  void announce(const Instance& instance, TaskEvent::Kind kind) const;
  NoNodeLeft no_node_left() const;

  const Deployment& deployment_;
  std::shared_ptr<EngineManager> manager_;
  std::vector<Member>& members_;
  std::optional<EngineManager::Watchers::iterator> watcher_;
  std::condition_variable changed_;
  bool closed_ = false;

  std::map<std::uint64_t, Work> unfinished_;  // by the numbers of their orders
  std::vector<TaskResult> results_;
  std::exception_ptr failure_;
  std::string last_crash_;
  bool more_to_come_ = true;
  bool ties_ = true;                         // false once some task's holders have all gone
  std::map<std::size_t, Service> services_;  // by member
  double started_at_ = now_seconds();

  // These are in the scheduler's numbers.
  std::optional<scheduling::Scheduler> scheduler_;
  std::optional<Roster> roster_;
  std::map<scheduling::TaskId, std::uint64_t> number_of_;
  std::map<BlockHash, scheduling::DataId> data_of_;  // by a task's first block
  std::map<scheduling::InstanceId, Instance> instances_;
  std::vector<scheduling::InstanceId> unsent_;
  std::map<scheduling::CopyId, Caller::CallId> copies_;
  std::uint64_t schedulers_started_ = 0;
};

}  // namespace codims::jobs
