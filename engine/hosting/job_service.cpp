#include "engine/hosting/job_service.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <list>

#include "engine/hosting/admission.hpp"
#include "engine/node/node_blocks.hpp"
#include "engine/transport/mailbox.hpp"

namespace codims {
namespace {

using jobs::CallPtr;
using jobs::Clock;
using jobs::HostedJob;
using jobs::HostedWorker;
using JobPtr = std::shared_ptr<const HostedJob>;
using WorkerState = HostedWorker::State;

// Further jobs wait, and those of the client with the fewest go first.
constexpr std::size_t most_jobs = 64;
// A further guest is refused, as it can read the blocks for itself instead of waiting.
constexpr std::size_t most_guest_jobs = 4;
constexpr std::size_t most_idle_workers = 4;

constexpr std::chrono::minutes warm_time{10};
constexpr std::chrono::seconds time_to_end_job{1};  // a program may not look for cancellation
constexpr std::chrono::milliseconds watch_period{100};

bool is_guest(const JobPtr& job) { return job && !job->call->peer().member; }

}  // namespace

// Its thread starts, watches and ends workers, so that no handler waits for a process.
class JobService::Keeper {
 public:
  Keeper(Node& node, JobOptions options)
      : node_(node), options_(jobs::settled(std::move(options))) {
    const auto serve = [&](RequestKind kind, void (Keeper::*handle)(const CallPtr&)) {
      node.server().serve(kind, Audience::anyone,
                          [this, handle](const CallPtr& call) { (this->*handle)(call); });
    };
    serve(RequestKind::job_open, &Keeper::open);
    serve(RequestKind::job_close, &Keeper::close);
    serve(RequestKind::job_task, &Keeper::start_task);
    serve(RequestKind::job_supply, &Keeper::supply);
    serve(RequestKind::job_fetch, &Keeper::fetch);
    thread_ = std::thread([this] {
      while (!stopping_) {
        alarm_->wait(tend() ? watch_period : warm_time / 10);
        alarm_->silence();
      }
    });
  }

  ~Keeper() {
    node_.stop_serving();
    stopping_ = true;
    alarm_->ring();
    thread_.join();
  }

 private:
  struct Running {
    std::shared_ptr<HostedWorker> worker;
    JobPtr job;
  };

  void open(const CallPtr& call) {
    const JobPtr job = jobs::admit_job(call, node_, options_);
    {
      const std::lock_guard lock(mutex_);
      if (is_guest(job) && guest_jobs() >= most_guest_jobs) {
        throw Error(ErrorKind::resource, "it has too many guests at present");
      }
      waiting_.push_back(job);
    }
    call->on_cancel([alarm = alarm_] { alarm->ring(); });
    alarm_->ring();
  }

  std::size_t guest_jobs() const {
    const auto has_guest = [](const auto& worker) { return is_guest(worker->status().job); };
    return std::count_if(waiting_.begin(), waiting_.end(), is_guest) +
           std::count_if(workers_.begin(), workers_.end(), has_guest);
  }

  Running find(const CallPtr& call) {
    const auto number = WireReader(call->request().head).read<std::uint64_t>();
    const std::lock_guard lock(mutex_);
    for (const std::shared_ptr<HostedWorker>& worker : workers_) {
      const JobPtr job = worker->status().job;
      if (job && job->is(call->peer(), number)) return {worker, job};
    }
    throw Error(ErrorKind::resource, "the job has ended");
  }

  void close(const CallPtr& call) {
    find(call).worker->end_job();
    call->answer({});
    alarm_->ring();
  }

  void start_task(const CallPtr& call) {
    const Running running = find(call);
    const std::uint64_t task = running.worker->start_task(*running.job, call);
    call->on_cancel([this, weak = std::weak_ptr(running.worker), task] {
      errands_.post([weak, task] {
        if (const std::shared_ptr<HostedWorker> worker = weak.lock()) worker->cancel_task(task);
      });
    });
  }

  void supply(const CallPtr& call) {
    const Running running = find(call);
    running.worker->supply(*running.job, call);
  }

  // Replicates a task's blocks to this node's cache, and reports each as it comes.
  void fetch(const CallPtr& call) {
    const JobPtr job = find(call).job;
    copiers_.post([this, call, job, list = job->admit(call->request().body.view, node_)] {
      try {
        const auto stream = node_.blocks().read(list.set, list.blocks, [&] {
          if (call->cancelled() || job->ended.cancelled()) {
            throw Error(ErrorKind::cancelled, "the copy was cancelled");
          }
        });
        while (stream->next() && call->send({})) {
        }
        call->answer({});
      } catch (const std::exception&) {
        // The cause may name addresses that only members know.
        call->answer(Reply::failure(is_guest(job) ? Error(ErrorKind::data, "the copy failed")
                                                  : current_error()));
      }
    });
  }

  // Returns whether any worker needs watching.
  bool tend() {
    std::list<std::shared_ptr<HostedWorker>> gone;  // they go after the lock does
    const std::lock_guard lock(mutex_);
    std::size_t idle = 0;
    for (auto next = workers_.begin(); next != workers_.end();) {
      const auto worker = next++;
      const HostedWorker::Status status = (*worker)->status();
      if (status.job) watch(**worker, status);
      const Clock::duration age = Clock::now() - status.since;
      const bool goes =
          status.state == WorkerState::dead ||
          (status.state == WorkerState::ending_job && age > time_to_end_job) ||
          (status.state == WorkerState::idle && (age > warm_time || ++idle > most_idle_workers));
      if (goes) gone.splice(gone.end(), workers_, worker);
    }
    waiting_.remove_if([](const JobPtr& job) { return job->call->cancelled(); });
    while (const JobPtr job = next_job()) begin(job);
    return std::any_of(workers_.begin(), workers_.end(), [](const auto& worker) {
      return worker->status().state != WorkerState::idle;
    });
  }

  void watch(HostedWorker& worker, const HostedWorker::Status& status) const {
    if (status.job->call->cancelled()) return worker.end_job();
    // A warm worker has nothing to load, so it must have hung. The client then gets a new one.
    if (status.waking && Clock::now() - status.since > usual_patience) return worker.kill();
    const bool guest = is_guest(status.job);
    const std::optional<Clock::time_point> since = guest ? status.since : status.task_since;
    if (!since || Clock::now() - *since <= options_.time_limit) return;
    worker.kill({fmt::format("{} ran past the node's time limit of {} s",
                             guest ? "the job" : "a task", options_.time_limit.count()),
                 ErrorKind::resource, "the node's owner can raise it with --time-limit"});
  }

  JobPtr next_job() {
    std::vector<JobPtr> running;
    std::vector<std::string> soon_warm;
    for (const std::shared_ptr<HostedWorker>& worker : workers_) {
      const HostedWorker::Status status = worker->status();
      if (status.job) running.push_back(status.job);
      if (status.state == WorkerState::ending_job) soon_warm.push_back(worker->kind());
    }
    if (running.size() >= most_jobs) return nullptr;
    JobPtr best;
    std::ptrdiff_t fewest = PTRDIFF_MAX;
    for (const JobPtr& job : waiting_) {
      if (std::find(soon_warm.begin(), soon_warm.end(), job->kind) != soon_warm.end()) continue;
      const std::ptrdiff_t own = std::count_if(
          running.begin(), running.end(),
          [&](const JobPtr& other) { return other->call->peer().key == job->call->peer().key; });
      if (own >= fewest) continue;
      fewest = own;
      best = job;
    }
    waiting_.remove(best);
    return best;
  }

  void begin(const JobPtr& job) {
    const auto warm = std::find_if(workers_.begin(), workers_.end(), [&](const auto& worker) {
      return worker->kind() == job->kind && worker->status().state == WorkerState::idle;
    });
    try {
      if (warm != workers_.end()) {
        workers_.splice(workers_.begin(), workers_, warm);
      } else {
        workers_.push_front(
            std::make_shared<HostedWorker>(node_, *job, [alarm = alarm_] { alarm->ring(); }));
      }
      workers_.front()->begin_job(job);
    } catch (const std::exception&) {
      job->call->answer(Reply::failure(current_error()));
    }
  }

  Node& node_;
  const JobOptions options_;
  const std::shared_ptr<Bell> alarm_ = std::make_shared<Bell>();  // calls may outlive the keeper
  std::atomic<bool> stopping_ = false;

  std::mutex mutex_;
  std::list<JobPtr> waiting_;
  std::list<std::shared_ptr<HostedWorker>> workers_;  // the last used is first

  WorkerPool errands_{1};
  WorkerPool copiers_{4};
  std::thread thread_;
};

JobService::JobService(Node& node, JobOptions options)
    : keeper_(std::make_unique<Keeper>(node, std::move(options))) {}

JobService::~JobService() = default;

}  // namespace codims
