#pragma once

#include <map>

#include "engine/depot/cancellation.hpp"
#include "engine/jobs/channel.hpp"
#include "engine/jobs/protocol.hpp"
#include "engine/node/node.hpp"
#include "engine/sandbox/worker_process.hpp"
#include "engine/transport/worker_pool.hpp"

namespace codims::jobs {

using CallPtr = std::shared_ptr<ServedCall>;
using Clock = std::chrono::steady_clock;

// A job that a node has agreed to run.
struct HostedJob {
  CallPtr call;  // that opened it
  std::uint64_t number;
  JobSpec spec;
  WorkerSettings settings;
  std::string kind;  // a worker runs only jobs of one kind: one client, and the same plug-ins
  Cancellation ended = {};

  bool is(const Peer& peer, std::uint64_t job) const {
    return call->peer().connection == peer.connection && number == job;
  }

  // The blocks at their present addresses. Throws unless the job's client may have them read.
  BlockList admit(std::string_view list, Node& node) const;
};

// A worker process as its node sees it. It passes tasks, rows and asks between the worker and the
// client, and does the worker's fetching. Safe to call from several threads.
class HostedWorker {
 public:
  enum class State : std::uint8_t { idle, in_job, ending_job, dead };
  struct Status {
    State state;
    Clock::time_point since;
    std::optional<Clock::time_point> task_since;
    std::shared_ptr<const HostedJob> job;
    bool waking;  // it has been ready for an earlier job, but not yet for this one
  };

  // `changed` is called when it becomes idle or dies.
  HostedWorker(Node& node, const HostedJob& first_job, std::function<void()> changed);
  ~HostedWorker();

  const std::string& kind() const { return kind_; }
  Status status() const;

  void begin_job(std::shared_ptr<const HostedJob> job);
  void end_job();

  // These two fail the call if that job has ended. `start_task` returns the task's number.
  std::uint64_t start_task(const HostedJob& job, const CallPtr& call);
  void supply(const HostedJob& job, const CallPtr& call);
  void cancel_task(std::uint64_t task);

  // The fault is that of the tasks which it has, and they are not tried again.
  void kill(const Fault& fault = {});

 private:
  void read_frames();
  void take(const Frame& frame);
  void ask(const HostedJob& job, std::uint64_t number, const Ask& ask);
  void read_block(const HostedJob& job, const Frame& frame);
  void answer_ask(std::uint64_t number, const Fault& fault, const Bytes& bytes);
  void report_death();
  void send(Frame frame);
  void enter(State state);

  Node& node_;
  std::string kind_;
  std::function<void()> changed_;
  WorkerProcess process_;
  Channel channel_{process_.socket()};

  mutable std::mutex mutex_;
  State state_ = State::idle;
  Clock::time_point since_ = Clock::now();
  Clock::time_point task_since_;
  std::shared_ptr<const HostedJob> job_;
  bool was_ever_ready_ = false;
  bool waking_ = false;
  Fault fate_;
  std::map<std::uint64_t, CallPtr> tasks_;
  std::uint64_t tasks_started_ = 0;
  std::map<std::uint64_t, Ask> asks_;  // that have had no answer

  WorkerPool writer_{1};
  WorkerPool fetchers_{4};
  std::thread reader_;
};

}  // namespace codims::jobs
