#include "apps/web/server/lanes.hpp"

#include <algorithm>
#include <utility>

namespace codims::web {

Lanes::Lanes(LaneOptions options) : options_(std::move(options)) {
  const Lane trial(options_, tasks_);
}

std::shared_ptr<Lane> Lanes::open(const std::string& name) {
  constexpr std::size_t longest_name = 100;
  if (name.size() > longest_name) throw Error(ErrorKind::usage, "the lane's name is too long");
  const std::lock_guard lock(mutex_);
  if (closed_) throw Error(ErrorKind::cancelled, "the server is stopping");
  if (!entries_.contains(name)) {
    if (entries_.size() == most_lanes) {
      const auto oldest =
          std::min_element(entries_.begin(), entries_.end(), [](const auto& a, const auto& b) {
            return std::pair(!a.second.is_idle(), a.second.used) <
                   std::pair(!b.second.is_idle(), b.second.used);
          });
      if (!oldest->second.is_idle()) {
        throw Error(ErrorKind::resource, "the server is running as many queries as it may",
                    "try again when one has ended");
      }
      entries_.erase(oldest);
    }
    entries_.emplace(name, Entry{std::make_shared<Lane>(options_, tasks_)});
  }
  Entry& entry = entries_.at(name);
  entry.used = std::chrono::steady_clock::now();
  return entry.lane;
}

std::shared_ptr<Lane> Lanes::find(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end()) return nullptr;
  found->second.used = std::chrono::steady_clock::now();
  return found->second.lane;
}

void Lanes::close(const std::string& name) {
  const std::shared_ptr<Lane> lane = find(name);
  if (!lane) return;
  lane->cancel_before(UINT64_MAX);
  const std::lock_guard lock(mutex_);
  entries_.erase(name);
}

void Lanes::close_all() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  const std::map<std::string, Entry> last = std::exchange(entries_, {});
  lock.unlock();
  for (const auto& entry : last) entry.second.lane->cancel_before(UINT64_MAX);
}

void Lanes::close_unused_since(std::chrono::steady_clock::time_point time) {
  std::vector<std::string> names;
  std::unique_lock lock(mutex_);
  for (const auto& [name, entry] : entries_) {
    if (entry.used < time) names.push_back(name);
  }
  lock.unlock();
  for (const std::string& name : names) close(name);
}

}  // namespace codims::web
