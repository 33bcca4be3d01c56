#include "apps/web/server/task_log.hpp"

#include <algorithm>
#include <array>

namespace codims::web {

void TaskLog::record(const TaskEvent& event, std::uint64_t query) {
  constexpr std::size_t most_tries = 1500;
  const std::lock_guard lock(mutex_);
  const auto runs_it = [&](const Try& known) {
    return known.task == event.task && known.state == TaskEvent::Kind::began;
  };
  if (event.kind == TaskEvent::Kind::began) {
    const bool duplicate = std::any_of(tries_.begin(), tries_.end(), runs_it);
    tries_.push_back(
        {event.kind, event.task, query, std::string(event.node), now(), 0, 0, duplicate});
    if (tries_.size() > most_tries) tries_.pop_front();
    return;
  }
  const auto ended = std::find_if(tries_.rbegin(), tries_.rend(), [&](const Try& known) {
    return runs_it(known) && known.node == event.node;
  });
  if (ended == tries_.rend()) return;
  ended->state = event.kind;
  ended->end = now();
  ended->units = event.units;
}

Json TaskLog::recent() const {
  constexpr std::array states{"running", "used", "discarded", "failed"};
  const std::lock_guard lock(mutex_);
  Json tries = Json::array();
  for (const Try& known : tries_) {
    tries.push_back({{"state", states[static_cast<std::size_t>(known.state)]},
                     {"task", known.task},
                     {"query", known.query},
                     {"node", known.node},
                     {"begin", known.begin},
                     {"end", known.state == TaskEvent::Kind::began ? now() : known.end},
                     {"units", known.units},
                     {"duplicate", known.duplicate}});
  }
  return tries;
}

double TaskLog::now() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

}  // namespace codims::web
