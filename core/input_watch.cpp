#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <codims/error.hpp>
#include <codims/input_watch.hpp>
#include <csignal>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "mappings.hpp"

namespace codims {

struct MappedInput {
  std::string path;
  FileVersion version;

  // Two jobs at once share the threads, so a file that is opened then has no known owner.
  std::weak_ptr<InputWatch::State> owner;

  // A file that was replaced by renaming still holds what was mapped.
  bool has_changed() const { return version.fate_at(path) == FileVersion::Fate::overwritten; }
};

using MappedInputPtr = std::shared_ptr<const MappedInput>;

struct InputWatch::State {
  std::atomic<bool>* stop;  // null once the watch has ended
  MappedInputPtr lost = {};

  void lose(const MappedInputPtr& input) {
    if (stop == nullptr || lost) return;
    lost = input;
    *stop = true;
  }
};

namespace {

// Nothing reads a mapped file while it holds the mutex, so the handler of a fault may take it too.
struct Mappings {
  std::mutex mutex;
  std::map<std::uintptr_t, MappedInputPtr> by_start;
  std::vector<std::shared_ptr<InputWatch::State>> watches;
  struct sigaction earlier_action {};

  MappedInputPtr owned_now(const std::string& path, const FileVersion& version) const {
    return std::make_shared<MappedInput>(
        MappedInput{path, version, watches.size() == 1 ? watches[0] : nullptr});
  }
};

// It is never destroyed, as a file may stay mapped until the process ends.
Mappings& mappings() {
  static auto* const all = new Mappings;
  return *all;
}

bool fill_with_zeros(std::uintptr_t address) {
  Mappings& all = mappings();
  const std::lock_guard lock(all.mutex);
  const auto after = all.by_start.upper_bound(address);
  if (after == all.by_start.begin() || all.watches.empty()) return false;
  const MappedInputPtr& input = std::prev(after)->second;
  const std::uintptr_t end = std::prev(after)->first + input->version.size();
  const std::uintptr_t page = address - address % getpagesize();
  if (page >= end) return false;
  if (const auto owner = input->owner.lock(); owner && owner->stop != nullptr) {
    owner->lose(input);
  } else {
    for (const auto& watch : all.watches) watch->lose(input);
  }
  void* const first = reinterpret_cast<void*>(page);  // NOLINT(performance-no-int-to-ptr)
  return mmap(first, end - page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
         first;
}

void on_bus_error(int number, siginfo_t* cause, void* /*context*/) {
  const bool is_fault = cause->si_code > 0;
  if (is_fault && fill_with_zeros(reinterpret_cast<std::uintptr_t>(cause->si_addr))) return;
  // A fault happens again by itself, and then meets the earlier handler.
  sigaction(number, &mappings().earlier_action, nullptr);
  if (!is_fault) raise(number);
}

void check_unchanged(const MappedInputPtr& input) {
  const auto owner = input->owner.lock();
  if (!owner || !input->has_changed()) return;
  const std::lock_guard lock(mappings().mutex);
  owner->lose(input);
}

}  // namespace

void note_mapping(const void* start, const std::string& path, const FileVersion& version) {
  Mappings& all = mappings();
  const std::lock_guard lock(all.mutex);
  all.by_start[reinterpret_cast<std::uintptr_t>(start)] = all.owned_now(path, version);
}

void forget_mapping(const void* start) {
  std::unique_lock lock(mappings().mutex);
  const auto entry = mappings().by_start.extract(reinterpret_cast<std::uintptr_t>(start));
  lock.unlock();
  if (entry) check_unchanged(entry.mapped());
}

// The handler is set only meanwhile, since the process may be another program's, such as Python's.
InputWatch::InputWatch(std::atomic<bool>& stop) : state_(std::make_shared<State>(State{&stop})) {
  Mappings& all = mappings();
  const std::lock_guard lock(all.mutex);
  all.watches.push_back(state_);
  if (all.watches.size() > 1) return;
  struct sigaction action {};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, &all.earlier_action);
}

InputWatch::~InputWatch() {
  Mappings& all = mappings();
  const std::lock_guard lock(all.mutex);
  state_->stop = nullptr;
  std::erase(all.watches, state_);
  if (all.watches.empty()) sigaction(SIGBUS, &all.earlier_action, nullptr);
}

void InputWatch::check() const {
  std::vector<MappedInputPtr> own;
  std::unique_lock lock(mappings().mutex);
  for (const auto& [start, input] : mappings().by_start) {
    if (input->owner.lock() == state_) own.push_back(input);
  }
  lock.unlock();
  std::for_each(own.begin(), own.end(), check_unchanged);
  lock.lock();
  const MappedInputPtr lost = state_->lost;
  lock.unlock();
  if (!lost) return;
  if (lost->has_changed()) {
    throw Error(ErrorKind::data,
                fmt::format("{}: the file changed while it was being read", lost->path),
                "try again once the program that writes it has finished");
  }
  throw Error(ErrorKind::resource,
              fmt::format("{}: a part of the file was lost while it was being read", lost->path),
              "another program may have rewritten it, or its disk may have failed");
}

void InputWatch::adopt(const std::function<bool(const std::string& path)>& is_used) {
  Mappings& all = mappings();
  const std::lock_guard lock(all.mutex);
  for (auto& [start, input] : all.by_start) {
    // One that has changed already is an older version, which something else holds.
    if (!input->owner.expired() || !is_used(input->path) || input->has_changed()) continue;
    input = all.owned_now(input->path, input->version);
  }
}

void InputWatch::run(const std::function<void()>& job) const {
  try {
    job();
  } catch (...) {
    check();
    throw;
  }
}

}  // namespace codims
