#include "engine/hosting/hosted_worker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/node/node_blocks.hpp"
#include "engine/worker/worker.hpp"

namespace codims::jobs {
namespace {

// A worker runs its client's code, so it is held to limits like any peer.
constexpr std::size_t most_open_asks = 4096;

Reply job_has_ended() { return Reply::failure({ErrorKind::resource, "the job has ended"}); }

bool is_piece(const Ask& ask) { return ask.piece != Ask::manifest; }

DataSetAccess cache_of(const HostedJob& job) {
  return {job.call->peer().key, job.spec.cache_token};
}

}  // namespace

BlockList HostedJob::admit(std::string_view list, Node& node) const {
  auto admitted = decode<BlockList>(list);
  if (!call->peer().member && !node.depot().holds(admitted.set)) {
    throw Error(ErrorKind::usage, "a guest may read only the data sets that the node holds");
  }
  for (StoredBlock& block : admitted.blocks) {
    for (NodeAddress& replica : block.replicas) {
      const auto known =
          std::find_if(spec.known.begin(), spec.known.end(),
                       [&](const NodeAddress& depot) { return depot.key == replica.key; });
      if (known != spec.known.end()) replica = *known;
    }
    if (call->peer().member) {
      node.blocks().vouch_for(block.replicas);
    } else {
      node.blocks().keep_vouched(block.replicas);
    }
  }
  return admitted;
}

HostedWorker::HostedWorker(Node& node, const HostedJob& first_job, std::function<void()> changed)
    : node_(node),
      kind_(first_job.kind),
      changed_(std::move(changed)),
      process_({"/proc/self/exe", std::string(worker_argument)},
               sandbox_limits(first_job.settings)),
      reader_([this] { read_frames(); }) {
  send({Frame::Kind::settings, 0, {{}, Bytes::from(encode(first_job.settings))}});
}

HostedWorker::~HostedWorker() {
  end_job();
  process_.kill();
  reader_.join();
}

void HostedWorker::send(Frame frame) {
  writer_.post([this, frame = std::move(frame)] { channel_.send(frame); });
}

void HostedWorker::enter(State state) {
  state_ = state;
  since_ = Clock::now();
}

HostedWorker::Status HostedWorker::status() const {
  const std::lock_guard lock(mutex_);
  return {state_, since_, tasks_.empty() ? std::nullopt : std::optional(task_since_), job_,
          waking_};
}

void HostedWorker::begin_job(std::shared_ptr<const HostedJob> job) {
  const std::lock_guard lock(mutex_);
  // This is no refusal, so the client opens the job again.
  if (state_ != State::idle) return job->call->answer({.message = {"its worker did not start"}});
  send({Frame::Kind::begin_job, 0, {{}, job->call->request().body}});
  job_ = std::move(job);
  waking_ = was_ever_ready_;
  enter(State::in_job);
}

void HostedWorker::end_job() {
  std::unique_lock lock(mutex_);
  if (state_ != State::in_job) return;
  const std::shared_ptr<const HostedJob> job = std::exchange(job_, nullptr);
  const std::map<std::uint64_t, CallPtr> tasks = std::exchange(tasks_, {});
  asks_.clear();
  send({Frame::Kind::end_job});
  enter(State::ending_job);
  lock.unlock();
  job->ended.cancel();
  for (const auto& task : tasks) task.second->answer(job_has_ended());
  job->call->answer({});
}

std::uint64_t HostedWorker::start_task(const HostedJob& job, const CallPtr& call) {
  const std::lock_guard lock(mutex_);
  if (job_.get() != &job) {
    call->answer(job_has_ended());
    return 0;
  }
  if (tasks_.empty()) task_since_ = Clock::now();
  tasks_[++tasks_started_] = call;
  send({Frame::Kind::task, tasks_started_, call->request()});
  return tasks_started_;
}

void HostedWorker::cancel_task(std::uint64_t task) {
  std::unique_lock lock(mutex_);
  // The next task must not be charged with this one's time.
  if (!tasks_.empty() && tasks_.begin()->first == task) task_since_ = Clock::now();
  const auto entry = tasks_.extract(task);
  if (entry) send({Frame::Kind::cancel, task});
  lock.unlock();
}

void HostedWorker::supply(const HostedJob& job, const CallPtr& call) {
  const auto supply = decode<Supply>(call->request().head);
  const Bytes& bytes = call->request().body;
  std::unique_lock lock(mutex_);
  const auto found = asks_.find(supply.ask);
  if (job_.get() != &job || found == asks_.end()) return call->answer(job_has_ended());
  const Ask ask = found->second;
  lock.unlock();
  Fault fault = supply.fault;
  const bool has_hash = !fault && (is_piece(ask) || ask.kind == Ask::Kind::stored_block);
  if (has_hash && hash_block(bytes.view) != ask.hash) {
    fault = {fmt::format("\"{}\" changed while the query ran", ask.path), ErrorKind::data};
  }
  answer_ask(supply.ask, fault, bytes);
  if (!fault && is_piece(ask) && call->peer().member) {
    // A full cache only costs the next run time.
    node_.depot().put(cache_of(job), ask.hash, bytes, Keep::cache,
                      [](const std::optional<Error>&) {});
  }
  call->answer({});
}

void HostedWorker::answer_ask(std::uint64_t number, const Fault& fault, const Bytes& bytes) {
  const std::lock_guard lock(mutex_);
  if (asks_.erase(number) > 0)
    send({Frame::Kind::supply, number, {encode(Supply{.fault = fault}), bytes}});
}

void HostedWorker::kill(const Fault& fault) {
  const std::lock_guard lock(mutex_);
  if (!fate_) fate_ = fault;
  process_.kill();
}

void HostedWorker::read_frames() {
  try {
    while (const std::optional<Frame> frame = channel_.receive()) take(*frame);
  } catch (const std::exception& error) {
    node_.log(fmt::format("worker {} broke the protocol: {}", process_.pid(), error.what()));
  }
  report_death();
}

void HostedWorker::take(const Frame& frame) {
  std::unique_lock lock(mutex_);
  if (frame.kind == Frame::Kind::idle && state_ == State::ending_job) {
    enter(State::idle);
    lock.unlock();
    return changed_();
  }
  const std::shared_ptr<const HostedJob> job = job_;
  if (!job) return;
  if (frame.kind == Frame::Kind::ask || frame.kind == Frame::Kind::read_block) {
    const Ask asked = frame.kind == Frame::Kind::ask ? decode<Ask>(frame.message.head) : Ask{};
    if (asks_.size() == most_open_asks || !asks_.emplace(frame.number, asked).second) {
      WireReader::refuse("asks for too much at once");
    }
    return fetchers_.post([this, job, frame, asked] {
      try {
        frame.kind == Frame::Kind::ask ? ask(*job, frame.number, asked) : read_block(*job, frame);
      } catch (const std::exception&) {
        answer_ask(frame.number, Fault::of(current_error()), {});
      }
    });
  }
  if (frame.kind == Frame::Kind::ready) {
    const auto unfit = decode<Fault>(frame.message.head);
    was_ever_ready_ = true;
    waking_ = false;
    lock.unlock();
    if (unfit) return kill(unfit);
    job->call->send({encode(Notice{})});
    return;
  }
  const auto found = tasks_.find(frame.number);
  if (found == tasks_.end()) return;
  const CallPtr call = found->second;
  if (frame.kind == Frame::Kind::report) {
    tasks_.erase(found);
    task_since_ = Clock::now();
  }
  lock.unlock();
  if (frame.kind == Frame::Kind::report) return call->answer({.message = frame.message});
  call->send(frame.message);
}

void HostedWorker::ask(const HostedJob& job, std::uint64_t number, const Ask& ask) {
  if (is_piece(ask) && job.call->peer().member) {
    const std::optional<Bytes> cached = node_.depot().read(cache_of(job), ask.hash);
    if (cached) return answer_ask(number, {}, *cached);
  }
  job.call->send({encode(Notice{Notice::Kind::ask, number, ask})});
}

void HostedWorker::read_block(const HostedJob& job, const Frame& frame) {
  const BlockList list = job.admit(frame.message.body.view, node_);
  const StoredBlock& block = list.blocks.at(0);
  if (const auto here = node_.depot().read(list.set, block.hash))
    return answer_ask(frame.number, {}, *here);
  const auto is_this_node = [key = node_.address().key](const NodeAddress& replica) {
    return replica.key == key;
  };
  if (std::any_of(block.replicas.begin(), block.replicas.end(), is_this_node)) {
    const bool corrupt =
        node_.depot().check(list.set, block.hash, CheckDepth::presence) != BlockState::missing;
    job.call->send(
        {encode(Notice{.kind = Notice::Kind::warning,
                       .text = fmt::format("its replica of {} is {}", printable_text(block.label),
                                           corrupt ? "corrupt" : "missing")})});
  }
  const Bytes bytes = node_.blocks().read_elsewhere(list.set, block, [&] {
    if (job.ended.cancelled()) throw Error(ErrorKind::cancelled, "the job has ended");
  });
  answer_ask(frame.number, {}, bytes);
}

void HostedWorker::report_death() {
  process_.kill();
  const WorkerEnding ending = process_.wait();
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const HostedJob> job = std::exchange(job_, nullptr);
  const std::map<std::uint64_t, CallPtr> tasks = std::exchange(tasks_, {});
  const bool crashed = !fate_ && !ending.over_limit;
  const Fault fault =
      fate_ ? fate_ : Fault{"the worker " + ending.description, ErrorKind::resource};
  enter(State::dead);
  lock.unlock();
  if (job) {
    node_.log(fmt::format("a job of {} lost its worker: {}", job->call->peer().key.hex(),
                          printable_text(fault.message)));
    job->ended.cancel();
    const Bytes report = Bytes::from(encode(TaskReport{.fault = fault, .crashed = crashed}));
    for (const auto& task : tasks) task.second->answer({.message = {{}, report}});
    job->call->answer(fate_ ? Reply::failure(fault.error()) : Reply{.message = {fault.message}});
  }
  changed_();
}

}  // namespace codims::jobs
