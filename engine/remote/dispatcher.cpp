#include "engine/remote/dispatcher.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "engine/remote/task_call.hpp"

namespace codims::jobs {
namespace {

using scheduling::InstanceId;
using scheduling::NodeId;
using Outcome = scheduling::Timeline::Kind;

constexpr double telling_seconds = 0.5;  // of work on a node; less shows only its latency
constexpr double longest_wait = 0.02;    // so that the user's cancelling is seen

}  // namespace

Dispatcher::Dispatcher(const Deployment& deployment)
    : deployment_(deployment), manager_(deployment.manager), members_(manager_->members) {}

// Runs `handle` under the mutex, unless the scheduler that asked for the call has gone.
template <class Handle>
auto Dispatcher::callback(Handle handle) {
  return [weak = weak_from_this(), epoch = schedulers_started_, handle](auto&&... arguments) {
    const std::shared_ptr<Dispatcher> self = weak.lock();
    if (!self) return;
    const std::lock_guard lock(self->manager_->mutex);
    if (self->closed_ || self->schedulers_started_ != epoch) return;
    handle(std::forward<decltype(arguments)>(arguments)...);
    self->pump();
  };
}

void Dispatcher::submit(std::vector<Work> tasks, bool more_to_come) {
  const std::lock_guard lock(manager_->mutex);
  if (!watcher_)
    watcher_ = manager_->watchers.emplace(manager_->watchers.end(), [this] { pump(); });
  more_to_come_ = more_to_come;
  for (Work& task : tasks) {
    const std::uint64_t number = task.order.number;
    const Work& work = unfinished_.emplace(number, std::move(task)).first->second;
    if (scheduler_) add_task(work);
  }
  if (!scheduler_) start_scheduler();
  pump();
}

void Dispatcher::start_scheduler() {
  // A node reports a copy's progress by whole blocks, so the probe is the first of them.
  scheduling::Options options;
  if (const std::optional<StoredReads>& reads = unfinished_.begin()->second.reads) {
    options.probe_fraction =
        std::max(options.probe_fraction, 1 / static_cast<double>(reads->blocks.size()));
  }
  scheduler_.emplace(options);
  ++schedulers_started_;
  roster_.emplace(*manager_, deployment_.forecast, *scheduler_);
  number_of_.clear();
  data_of_.clear();
  unsent_.clear();
  tend_roster();  // so that the first tasks can prefer nodes
  for (const auto& entry : unfinished_) add_task(entry.second);
}

void Dispatcher::add_task(const Work& work) {
  scheduling::TaskSpec spec{.cost = work.cost, .move_cost = work.move_seconds};
  if (work.last_member) spec.preferred = roster_->node_of(*work.last_member);
  // The node that began a task has its blocks by now, whether or not it is their depot.
  if (work.reads && ties_ && !spec.preferred) {
    const BlockHash& first = work.reads->blocks[0].hash;
    if (!data_of_.contains(first)) {
      double bytes = 0;
      for (const StoredBlock& block : work.reads->blocks) bytes += static_cast<double>(block.size);
      std::vector<NodeId> holders = roster_->enlist_holders(*work.reads);
      if (!holders.empty()) data_of_[first] = scheduler_->add_data(std::move(holders), bytes);
    }
    if (data_of_.contains(first)) spec.data = data_of_[first];
  }
  number_of_[scheduler_->add_task(spec)] = work.order.number;
}

void Dispatcher::tend_roster() {
  for (const std::size_t lost : roster_->follow_members()) {
    for (const InstanceId id : instances_on(lost)) forget(id, Outcome::failed);
  }
  if (unfinished_.empty()) return;
  // Twice the tasks leaves room for a duplicate of each.
  roster_->recruit(more_to_come_ ? 100 * members_.size() : 2 * unfinished_.size(),
                   now_seconds() - started_at_);
  roster_->follow_members();  // a recruit may be ready from an earlier fragment
}

void Dispatcher::pump() {
  for (std::uint64_t epoch = 0; epoch != schedulers_started_ && !failure_;) {
    epoch = schedulers_started_;
    tend_roster();
    if (roster_->members().empty() && !unfinished_.empty()) {
      failure_ = std::make_exception_ptr(no_node_left());
      break;
    }
    for (const scheduling::Action& action : scheduler_->decide(now_seconds())) {
      std::visit([this](const auto& which) { act(which); }, action);
    }
  }
  send_unsent();
  if (failure_ || !results_.empty()) changed_.notify_one();
}

void Dispatcher::act(const scheduling::StartTask& start) {
  instances_[start.instance] = {number_of_.at(start.task), roster_->members()[start.node],
                                now_seconds()};
  unsent_.push_back(start.instance);
}

void Dispatcher::act(const scheduling::AbortTask& abort) {
  forget(abort.instance, Outcome::discarded);
}

void Dispatcher::act(const scheduling::StartCopy& copy) {
  const StoredReads& reads = *unfinished_.at(number_of_.at(copy.task)).reads;
  Member& node = member_of(copy.node);
  ++node.messages;
  const auto progressed = [this, id = copy.copy, count = reads.blocks.size(),
                           done = std::make_shared<double>()](const Message&,
                                                              const Caller::Receipt&) {
    scheduler_->copy_progressed(id, ++*done / static_cast<double>(count));
  };
  const auto ended = [this, id = copy.copy](const Reply& reply) {
    copies_.erase(id);
    scheduler_->copy_ended(id, !reply.error, now_seconds());
  };
  copies_[copy.copy] = manager_->caller.start(
      node.where, RequestKind::job_fetch,
      {encode(node.job), Bytes::from(encode(BlockList{reads.set, reads.blocks}))}, callback(ended),
      callback(progressed));
}

void Dispatcher::act(const scheduling::AbortCopy& abort) {
  if (const auto copy = copies_.extract(abort.copy)) manager_->caller.cancel(copy.mapped());
}

void Dispatcher::act(const scheduling::FailJob& failure) {
  using Reason = scheduling::FailJob::Reason;
  if (failure.reason == Reason::no_holder) {
    // Other nodes can fetch from any replica. If none is left, that read names the block.
    ties_ = false;
    return start_scheduler();
  }
  if (failure.reason == Reason::no_node) {
    // The scheduler has given up on the members that it was given, but there may be others.
    for (const std::size_t member : roster_->members()) {
      const Member& node = members_[member];
      if (node.state == Member::State::lost) continue;
      manager_->lose(member, node.job, Reply::failure({ErrorKind::resource, node.trouble}));
    }
    return start_scheduler();
  }
  if (failure.reason == Reason::setbacks) {
    failure_ = std::make_exception_ptr(no_node_left());
    return;
  }
  std::set<std::string> names;
  for (const NodeId node : failure.nodes) names.insert(member_of(node).name);
  failure_ = std::make_exception_ptr(Error(
      ErrorKind::internal,
      fmt::format("{} crashed its worker on every try, on node{} {}: {}", deployment_.suspects,
                  names.size() > 1 ? "s" : "", fmt::join(names, ", "), last_crash_),
      "run the query without the grid to debug it"));
}

NoNodeLeft Dispatcher::no_node_left() const {
  constexpr std::size_t most_listed = 5;
  std::vector<std::string> troubles;
  for (const Member& node : members_) {
    if (node.trouble.empty() || troubles.size() == most_listed) continue;
    troubles.push_back(
        fmt::format("\n  {} at {}: {}", node.name, node.where.address, node.trouble));
  }
  return {ErrorKind::resource,
          fmt::format("no node is left to run the query{}", fmt::join(troubles, "")),
          "`codims grid status` shows the nodes"};
}

void Dispatcher::send_unsent() {
  std::erase_if(unsent_, [this](InstanceId id) {
    const auto found = instances_.find(id);
    if (found == instances_.end()) return true;
    Instance& instance = found->second;
    Member& node = members_[instance.member];
    const auto work = unfinished_.find(instance.number);
    if (node.state != Member::State::ready || work == unfinished_.end()) return false;
    instance.job = node.job;
    announce(instance, TaskEvent::Kind::began);
    ++node.messages;
    instance.call = start_task(manager_->caller, node.where, node.job, work->second,
                               callback([this, id](const Reply& reply, TaskResult result) {
                                 on_task_end(id, reply, std::move(result));
                               }));
    return true;
  });
}

void Dispatcher::on_task_end(InstanceId id, const Reply& reply, TaskResult result) {
  const auto found = instances_.find(id);
  if (found == instances_.end()) return;
  const Instance instance = found->second;
  Member& node = members_[instance.member];
  const double now = now_seconds();
  node.messages += result.packets.size() + 1;
  node.received_bytes += result.bytes;
  if (reply.error || result.report.try_again) {
    node.trouble = reply.error ? reply.error->what() : printable_text(result.report.fault.message);
    if (reply.outcome == Reply::Outcome::unreachable)
      manager_->lose(instance.member, instance.job, reply);
    forget(id, Outcome::failed);
    return scheduler_->instance_failed(id, scheduling::Failure::node_trouble, now);
  }
  if (result.report.crashed) {
    node.trouble = last_crash_ = printable_text(result.report.fault.message);
    manager_->reopen(instance.member, instance.job);
    for (const InstanceId lost : instances_on(instance.member)) {
      if (instances_[lost].job != instance.job) continue;
      forget(lost, Outcome::failed);
      scheduler_->instance_failed(lost, scheduling::Failure::crash, now);
    }
    return;
  }
  // A user's error is a result too: it is raised in its turn, and never tried again.
  const bool accepted = scheduler_->instance_finished(id, now);
  if (!accepted) return forget(id, Outcome::discarded);
  const double units = units_done(unfinished_.extract(instance.number).mapped(), result.report);
  found->second.units = units;
  forget(id, Outcome::accepted);
  Service& service = services_[instance.member];
  service.units += units;
  service.seconds += now - std::max(instance.begin, std::exchange(service.last_end, now));
  std::erase_if(number_of_, [&](const auto& entry) { return entry.second == instance.number; });
  result.member = instance.member;
  results_.push_back(std::move(result));
}

std::vector<InstanceId> Dispatcher::instances_on(std::size_t member) const {
  std::vector<InstanceId> ids;
  for (const auto& [id, instance] : instances_) {
    if (instance.member == member) ids.push_back(id);
  }
  return ids;
}

void Dispatcher::forget(InstanceId id, Outcome outcome) {
  const auto entry = instances_.extract(id);
  if (!entry || entry.mapped().job == 0) return;
  const Instance& instance = entry.mapped();
  Member& node = members_[instance.member];
  ++(outcome == Outcome::accepted ? node.tasks : node.wasted_tasks);
  if (outcome != Outcome::accepted) manager_->caller.cancel(instance.call);
  announce(instance, outcome == Outcome::accepted ? TaskEvent::Kind::used
                     : outcome == Outcome::failed ? TaskEvent::Kind::failed
                                                  : TaskEvent::Kind::discarded);
  if (deployment_.timeline == nullptr) return;
  deployment_.timeline->spans.push_back({static_cast<NodeId>(instance.member), outcome,
                                         instance.begin, now_seconds(), instance.number});
}

void Dispatcher::announce(const Instance& instance, TaskEvent::Kind kind) const {
  if (deployment_.watcher == nullptr) return;
  const Member& node = members_[instance.member];
  deployment_.watcher->watch({kind, instance.number, node.name, instance.units});
}

std::vector<TaskResult> Dispatcher::take_results(bool wait) {
  std::unique_lock lock(manager_->mutex);
  if (wait && results_.empty() && !failure_) {
    const double now = now_seconds();
    const double until = std::min(now + longest_wait, scheduler_->next_tick().value_or(now + 1));
    changed_.wait_for(lock, std::chrono::duration<double>(until - now));
    manager_->retry_lost_members();
    if (results_.empty()) pump();
  }
  if (failure_) std::rethrow_exception(failure_);
  return std::exchange(results_, {});
}

std::size_t Dispatcher::wanted_tasks(bool tied_to_data) {
  const std::lock_guard lock(manager_->mutex);
  // Free tasks are sized by what the ones before them took, so they are made late.
  const std::size_t few = (Roster::queued_tasks + 2) * (roster_ ? roster_->members().size() : 1);
  return tied_to_data && scheduler_ ? std::max(few, scheduler_->window()) : few;
}

void Dispatcher::close(bool ran_to_end) {
  std::vector<std::pair<Member, double>> speeds;
  std::map<PublicKey, double> comparable;
  double units = 0;
  {
    const std::lock_guard lock(manager_->mutex);
    closed_ = true;
    if (watcher_) manager_->watchers.erase(*watcher_);
    while (!instances_.empty()) forget(instances_.begin()->first, Outcome::discarded);
    for (const auto& copy : copies_) manager_->caller.cancel(copy.second);
    for (const auto& [member, service] : services_) {
      speeds.emplace_back(members_[member], service.seconds / service.units);
      units += service.units;
      if (service.seconds >= telling_seconds && service.units > 0) {
        comparable[members_[member].where.key] = speeds.back().second;
      }
    }
  }
  for (const auto& [member, speed] : speeds) {
    deployment_.forecast.record(member, speed, ran_to_end ? std::optional(units) : std::nullopt);
  }
  record_standings(deployment_.forecast.history(), comparable);
}

}  // namespace codims::jobs
