#include "metadata/file_stamp.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

namespace codims::metadata {
namespace {

std::chrono::nanoseconds since_epoch(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

FileStamp FileStamp::of(const std::string& path) {
  struct stat file = {};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return {};
  // Unlike the time of modification, this one is not put back by `cp -p` or rsync.
  std::chrono::nanoseconds changed = since_epoch(file.st_ctim);
  // A SQLite file's latest rows may be in its write-ahead log alone.
  struct stat log = {};
  if (stat((path + "-wal").c_str(), &log) == 0 && log.st_size > 0) {
    changed = std::max(changed, since_epoch(log.st_mtim));
  }
  return {fmt::format("{} {} {} {}", file.st_ino, file.st_size, log.st_size, changed.count()),
          std::chrono::system_clock::time_point(changed)};
}

}  // namespace codims::metadata
