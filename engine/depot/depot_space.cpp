#include "engine/depot/depot_space.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <codims/error.hpp>
#include <codims/memory.hpp>

#include "engine/grid/private_files.hpp"

namespace codims {
namespace {

constexpr std::size_t most_cached_blocks = 1 << 18;
constexpr std::uint64_t disk_margin = 64 << 20;
constexpr std::chrono::seconds recount_interval{5};

std::time_t written_at(const std::string& path) {
  struct stat status {};
  lstat(path.c_str(), &status);
  return status.st_mtime;
}

// A draft's writer, who may be another process, locks it before writing the first byte.
bool is_abandoned(const std::string& draft) {
  if (block_file_size(draft).value_or(0) == 0) return false;
  const FileHandle file(open(draft.c_str(), O_WRONLY | O_CLOEXEC));
  return flock(file.number(), LOCK_EX | LOCK_NB) == 0;
}

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

void remove_block_file(const std::string& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT) throw_file_error("remove", path);
  rmdir(folder_of(path).c_str());
}

}  // namespace

void DepotSpace::reserve(std::uint64_t bytes, Keep keep) {
  const std::lock_guard lock(mutex_);
  survey();
  if (keep == Keep::cache && bytes > limits_.cache_quota) {
    throw Error(ErrorKind::resource,
                fmt::format("a block of {} does not fit in its cache of {}", format_bytes(bytes),
                            format_bytes(limits_.cache_quota)),
                "start the node with a larger --cache");
  }
  // Another process may have removed blocks from the folder.
  if (!within_quota(bytes) && std::chrono::steady_clock::now() > *counted_at_ + recount_interval) {
    count_stored();
  }
  if (bytes > 0 && !within_quota(bytes)) {
    throw Error(ErrorKind::resource,
                fmt::format("its quota of {} is full", format_bytes(limits_.quota)),
                "remove a data set, or start the node with a larger --quota");
  }
  while (!cache_.empty() &&
         (!within_quota(cached_ + bytes) || free_on_disk() < bytes + disk_margin)) {
    evict_oldest();
  }
  reserved_ += bytes;
}

void DepotSpace::release(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  reserved_ -= bytes;
}

void DepotSpace::place(const std::string& draft, const std::string& path, Keep keep,
                       std::uint64_t reserved) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t size = block_file_size(draft).value_or(0);
  const std::uint64_t replaced = block_file_size(path).value_or(0);
  if (keep == Keep::cache) {
    while (!cache_.empty() &&
           (cached_ + size > limits_.cache_quota || cache_.size() >= most_cached_blocks)) {
      evict_oldest();
    }
  }
  const std::string set = folder_of(path);
  if (mkdir(set.c_str(), 0700) != 0 && errno != EEXIST) throw_file_error("make", set);
  if (rename(draft.c_str(), path.c_str()) != 0) throw_file_error("write", path);
  reserved_ -= reserved;
  if (keep == Keep::cache) {
    add_cached(path, size);
  } else {
    stored_ = stored_ - std::min(stored_, replaced) + size;
  }
}

void DepotSpace::erase(const std::string& path, Keep keep) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t size = block_file_size(path).value_or(0);
  remove_block_file(path);
  if (keep == Keep::cache) {
    forget_cached(path);
  } else {
    stored_ -= std::min(stored_, size);
  }
}

void DepotSpace::note_use(const std::string& cached_path) {
  const std::lock_guard lock(mutex_);
  const auto found = cache_index_.find(cached_path);
  if (found != cache_index_.end()) cache_.splice(cache_.end(), cache_, found->second);
}

DepotUsage DepotSpace::usage() {
  const std::lock_guard lock(mutex_);
  survey();
  std::uint64_t room = free_on_disk() + cached_;
  if (limits_.quota > 0) room = std::min(room, limits_.quota - std::min(limits_.quota, stored_));
  return {stored_, cached_, room};
}

void DepotSpace::survey() {
  if (counted_at_) return;
  for (const std::string& draft : hash_named_entries(folder_.drafts_path())) {
    if (is_abandoned(draft)) unlink(draft.c_str());
  }
  std::vector<std::pair<std::time_t, std::string>> cached;
  for (const std::string& set : hash_named_entries(folder_.sets_path(Keep::cache))) {
    for (const std::string& path : hash_named_entries(set)) {
      cached.emplace_back(written_at(path), path);
    }
  }
  std::sort(cached.begin(), cached.end());
  for (const auto& [time, path] : cached) add_cached(path, block_file_size(path).value_or(0));
  count_stored();
}

void DepotSpace::count_stored() {
  std::uint64_t total = 0;
  for (const std::string& set : hash_named_entries(folder_.sets_path(Keep::durable))) {
    for (const std::string& path : hash_named_entries(set)) {
      total += block_file_size(path).value_or(0);
    }
  }
  stored_ = total;
  counted_at_ = std::chrono::steady_clock::now();
}

void DepotSpace::add_cached(const std::string& path, std::uint64_t size) {
  forget_cached(path);
  const auto entry = cache_.insert(cache_.end(), {path, size});
  cache_index_[entry->path] = entry;
  cached_ += size;
}

void DepotSpace::forget_cached(const std::string& path) {
  const auto found = cache_index_.find(path);
  if (found == cache_index_.end()) return;
  const auto entry = found->second;
  cached_ -= entry->size;
  cache_index_.erase(found);
  cache_.erase(entry);
}

void DepotSpace::evict_oldest() {
  const std::string path = cache_.front().path;
  forget_cached(path);
  remove_block_file(path);
}

bool DepotSpace::within_quota(std::uint64_t more_bytes) const {
  return limits_.quota == 0 || stored_ + reserved_ + more_bytes <= limits_.quota;
}

std::uint64_t DepotSpace::free_on_disk() const {
  struct statvfs disk {};
  statvfs(folder_.path().c_str(), &disk);
  return std::uint64_t{disk.f_bavail} * disk.f_frsize;
}

}  // namespace codims
