#include <codims/read_log.hpp>
#include <mutex>

namespace codims {
namespace {

std::mutex read_logs_mutex;
std::set<ReadLog*> read_logs;

}  // namespace

ReadLog::ReadLog() {
  const std::lock_guard lock(read_logs_mutex);
  read_logs.insert(this);
}

ReadLog::~ReadLog() {
  const std::lock_guard lock(read_logs_mutex);
  read_logs.erase(this);
}

void ReadLog::note(const Entry& entry) {
  // These are the process's own memory files, such as hold a child's output.
  if (entry.path.starts_with("/proc/self/fd/")) return;
  const std::lock_guard lock(read_logs_mutex);
  for (ReadLog* log : read_logs) log->entries_.insert(entry);
}

std::set<ReadLog::Entry> ReadLog::entries() const {
  const std::lock_guard lock(read_logs_mutex);
  return entries_;
}

}  // namespace codims
