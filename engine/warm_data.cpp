#include "engine/warm_data.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <codims/input_watch.hpp>
#include <codims/memory.hpp>
#include <codims/read_log.hpp>
#include <filesystem>
#include <map>

#include "engine/query_engine.hpp"
#include "metadata/file_stamp.hpp"
#include "wrappers/series/series.hpp"

namespace codims {
namespace {

using metadata::FileStamp;
using WallTime = std::chrono::system_clock::time_point;

constexpr std::size_t most_warm_data_sets = 4;
constexpr std::size_t most_stamped_in_folder = 20'000;

// It tells only which files match. Each of those that is read has a stamp of its own.
FileStamp stamp_of_pattern(const std::string& pattern) {
  try {
    return {fmt::format("{}", fmt::join(matching_paths(pattern), "\n"))};
  } catch (const Error&) {
    return {};
  }
}

FileStamp stamp_of_read(const ReadLog::Entry& read) {
  if (read.depth == 0) {
    return is_pattern(read.path) ? stamp_of_pattern(read.path) : FileStamp::of(read.path);
  }
  FileStamp all;
  std::error_code fault;
  std::filesystem::recursive_directory_iterator file(read.path, fault);
  for (std::size_t count = 0; !fault && file != end(file); file.increment(fault)) {
    if (++count > most_stamped_in_folder) return {};
    if (file.depth() + 1 >= read.depth) file.disable_recursion_pending();
    const FileStamp own = FileStamp::of(file->path());
    all = {std::move(all.text) + own.text, std::max(all.changed, own.changed)};
  }
  return fault ? FileStamp() : all;
}

// File systems count time in ticks, and a second change within one leaves the stamp as it was.
bool was_settled(const FileStamp& stamp, WallTime at) {
  using namespace std::chrono_literals;
  const bool counts_seconds = stamp.changed.time_since_epoch() % 1s == 0s;
  return !stamp.text.empty() && stamp.changed + (counts_seconds ? 2050ms : 50ms) < at;
}

bool leaves_half_of_memory() {
  try {
    check_memory(memory_limit() / 2);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

struct WarmData::Kept {
  std::string path;
  std::unique_ptr<QueryEngine> engine;
  std::map<ReadLog::Entry, std::string> stamps = {};
  bool claimed = false;

  bool is_current() const {
    return std::all_of(stamps.begin(), stamps.end(), [](const auto& known) {
      return stamp_of_read(known.first).text == known.second;
    });
  }

  // Returns false if a file may have changed since `start`.
  bool add_stamps(const ReadLog& log, WallTime start) {
    const std::set<ReadLog::Entry> reads = log.entries();
    return std::all_of(reads.begin(), reads.end(), [&](const ReadLog::Entry& read) {
      const FileStamp stamp = stamp_of_read(read);
      stamps.emplace(read, stamp.text);
      return was_settled(stamp, start);
    });
  }
};

WarmData::WarmData(std::function<std::unique_ptr<QueryEngine>()> make_engine)
    : make_engine_(std::move(make_engine)) {}

WarmData::~WarmData() = default;

void WarmData::serve(const std::function<void()>& statement) {
  const WallTime start = std::chrono::system_clock::now();
  const ReadLog log;
  const auto settle = [&] {
    kept_.remove_if([&](Kept& kept) {
      return std::exchange(kept.claimed, false) && !kept.add_stamps(log, start);
    });
    trim();
  };
  try {
    statement();
  } catch (const Error& error) {
    // What was kept may be what filled the memory.
    if (error.kind() == ErrorKind::resource) kept_.clear();
    settle();
    throw;
  } catch (...) {
    kept_.clear();
    throw;
  }
  settle();
}

void WarmData::trim() {
  while (kept_.size() > most_warm_data_sets || (!kept_.empty() && !leaves_half_of_memory())) {
    kept_.pop_back();
  }
}

Runtime* WarmData::claim(const std::string& path) {
  if (Runtime* const runtime = claimed(path)) return runtime;
  // The reader of a folder says itself what it reads.
  std::error_code absent;
  const bool is_folder = std::filesystem::is_directory(path, absent);
  const std::string stamp = stamp_of_read({path}).text;
  if (stamp.empty() && !is_folder) return nullptr;
  const std::lock_guard lock(mutex_);
  kept_.remove_if(
      [&](const Kept& kept) { return kept.path == path && !kept.claimed && !kept.is_current(); });
  const auto found =
      std::find_if(kept_.begin(), kept_.end(), [&](const Kept& kept) { return kept.path == path; });
  if (found == kept_.end()) {
    kept_.push_front({path, make_engine_()});
  } else {
    kept_.splice(kept_.begin(), kept_, found);
  }
  Kept& kept = kept_.front();
  InputWatch::adopt([&](const std::string& file) { return kept.stamps.contains({file}); });
  // Taken before any reading, so that a file which comes to match meanwhile is seen next time.
  kept.stamps.emplace(ReadLog::Entry{path}, stamp);
  kept.claimed = true;
  kept.engine->forget_warnings();
  return kept.engine.get();
}

Runtime* WarmData::claimed(const std::string& path) {
  const std::lock_guard lock(mutex_);
  for (const Kept& kept : kept_) {
    if (kept.claimed && kept.path == path) return kept.engine.get();
  }
  return nullptr;
}

}  // namespace codims
