#include "engine/remote/engine_manager.hpp"

#include <future>
#include <limits>

#include "operators/profile.hpp"

namespace codims::jobs {
namespace {

// Several managers may share a connection, on which a node knows jobs by their numbers.
std::atomic<std::uint64_t> jobs_opened{0};

constexpr unsigned most_reopenings = 20;
constexpr unsigned most_false_starts = 5;
constexpr double longest_rest_seconds = 10;

// Long enough for a healthy node to hear that its worker is free for the next statement.
constexpr std::chrono::milliseconds closing_time{50};

}  // namespace

double now_seconds() { return static_cast<double>(now_ns()) / 1e9; }

// Runs `handle` under the mutex, unless the member's present job has ended by then.
template <class Handle>
auto EngineManager::callback(std::size_t member, Handle handle) {
  return [weak = weak_from_this(), member, job = members[member].job, handle](auto... arguments) {
    const std::shared_ptr<EngineManager> self = weak.lock();
    if (!self) return;
    const std::lock_guard lock(self->mutex);
    if (self->members[member].job != job) return;
    const Member::State before = self->members[member].state;
    try {
      handle(arguments...);
    } catch (const Error& garbled) {
      self->lose(member, job, Reply::failure(garbled));
    }
    if (self->members[member].state == before) return;
    for (const auto& watcher : self->watchers) watcher();
  };
}

void EngineManager::open(std::size_t member) {
  Member& node = members[member];
  // A lost node stays lost until it answers, so that nothing waits for it.
  if (node.state != Member::State::lost) node.state = Member::State::opening;
  node.job = ++jobs_opened;
  node.opened_at = now_seconds();
  const auto ended = [this, member, job = node.job](const Reply& reply) {
    if (reply.outcome == Reply::Outcome::failed || reply.outcome == Reply::Outcome::unreachable) {
      return lose(member, job, reply);
    }
    members[member].trouble =
        reply.error ? reply.error->what() : printable_text(reply.message.head);
    reopen(member, job);
  };
  const auto told = [this, member](const Message& message, const Caller::Receipt& receipt) {
    on_notice(member, decode<Notice>(message.head), receipt);
  };
  node.call = caller.start(node.where, RequestKind::job_open, {encode(node.job), spec_},
                           callback(member, ended), callback(member, told));
}

void EngineManager::reopen(std::size_t member, std::uint64_t job) {
  Member& node = members[member];
  if (node.job != job) return;
  if (++node.setbacks >
      (node.state == Member::State::ready ? most_reopenings : most_false_starts)) {
    return lose(member, job,
                Reply::failure({ErrorKind::resource, "its workers keep ending: " + node.trouble}));
  }
  caller.cancel(node.call);
  open(member);
}

void EngineManager::lose(std::size_t member, std::uint64_t job, const Reply& reply) {
  Member& node = members[member];
  if (node.job != job) return;
  caller.cancel(node.call);
  node.job = 0;
  node.state = Member::State::lost;
  node.trouble = reply.error ? reply.error->what() : "it ended the job";
  if (reply.error && !reply.error->hint().empty()) node.trouble += "; " + reply.error->hint();
  const bool refused = reply.outcome == Reply::Outcome::failed;
  node.retry_at = refused ? std::numeric_limits<double>::infinity()
                          : now_seconds() + std::min<double>(++node.setbacks, longest_rest_seconds);
}

void EngineManager::retry_lost_members() {
  const double now = now_seconds();
  for (std::size_t i = 0; i < members.size(); ++i) {
    const Member& node = members[i];
    if (node.state == Member::State::lost && node.job == 0 && now >= node.retry_at) open(i);
  }
}

void EngineManager::on_notice(std::size_t member, const Notice& notice,
                              const Caller::Receipt& receipt) {
  Member& node = members[member];
  ++node.messages;
  if (notice.kind == Notice::Kind::ready) {
    node.state = Member::State::ready;
    node.startup_seconds = now_seconds() - node.opened_at;
    return;
  }
  if (notice.kind == Notice::Kind::warning) {
    if (node.warning.empty()) node.warning = printable_text(notice.text);
    return;
  }
  supplier.ask(notice.ask, callback(member, [this, member, notice, receipt](const Fault& fault,
                                                                            const Bytes& bytes) {
                 supply(member, notice, fault, bytes);
               }));
}

void EngineManager::supply(std::size_t member, const Notice& notice, const Fault& fault,
                           const Bytes& bytes) {
  Member& node = members[member];
  ++node.messages;
  Caller::OnReply delivered = [](const Reply&) {};
  if (notice.ask.piece != Ask::manifest || notice.ask.kind == Ask::Kind::stored_block) {
    node.shipped_bytes += bytes.size();
    delivered = callback(member, [&node, start = now_seconds()](const Reply&) {
      node.shipping_seconds += now_seconds() - start;
    });
  }
  caller.start(node.where, RequestKind::job_supply,
               {encode(Supply{node.job, notice.number, fault}), bytes}, std::move(delivered));
}

void EngineManager::close() {
  std::vector<std::future<void>> answers;
  {
    const std::lock_guard lock(mutex);
    for (Member& node : members) {
      if (node.job == 0) continue;
      if (node.state == Member::State::ready) {
        const auto closed = std::make_shared<std::promise<void>>();
        answers.push_back(closed->get_future());
        caller.start(node.where, RequestKind::job_close, {encode(node.job)},
                     [closed](const Reply&) { closed->set_value(); });
      } else {
        caller.cancel(node.call);
      }
      node.job = 0;
    }
  }
  const auto deadline = std::chrono::steady_clock::now() + closing_time;
  for (const std::future<void>& answer : answers) answer.wait_until(deadline);
}

}  // namespace codims::jobs
