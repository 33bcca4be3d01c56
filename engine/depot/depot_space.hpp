#pragma once

#include <chrono>
#include <list>
#include <mutex>
#include <unordered_map>

#include "engine/depot/depot_folder.hpp"

namespace codims {

struct DepotLimits {
  std::uint64_t quota = 0;  // for replicas and cache together; 0 leaves only the disk as the limit
  std::uint64_t cache_quota = std::uint64_t{16} << 30;
};

struct DepotUsage {
  std::uint64_t stored_bytes = 0;
  std::uint64_t cached_bytes = 0;
  std::uint64_t free_bytes = 0;  // what still fits, with the cache given up
};

// Counts a depot's bytes, and makes room by evicting the cached blocks that were used longest ago.
// Block files come and go only through it. The count is taken from the files, when first needed, so
// there is no index to lose. Safe to call from several threads.
class DepotSpace {
 public:
  DepotSpace(const DepotFolder& folder, DepotLimits limits) : folder_(folder), limits_(limits) {}

  // Sets room aside for a draft, or throws a resource error.
  void reserve(std::uint64_t bytes, Keep keep);
  void release(std::uint64_t bytes);

  // Renames a draft to be a block, and releases what was reserved for it.
  void place(const std::string& draft, const std::string& path, Keep keep, std::uint64_t reserved);

  // The set's folder goes with its last block.
  void erase(const std::string& path, Keep keep);

  void note_use(const std::string& cached_path);
  DepotUsage usage();

 private:
  struct Cached {
    std::string path;
    std::uint64_t size = 0;
  };

  void survey();
  void count_stored();
  void add_cached(const std::string& path, std::uint64_t size);
  void forget_cached(const std::string& path);
  void evict_oldest();
  bool within_quota(std::uint64_t more_bytes) const;
  std::uint64_t free_on_disk() const;

  const DepotFolder& folder_;
  const DepotLimits limits_;
  std::mutex mutex_;
  std::optional<std::chrono::steady_clock::time_point> counted_at_;
  std::uint64_t stored_ = 0;
  std::uint64_t cached_ = 0;
  std::uint64_t reserved_ = 0;
  std::list<Cached> cache_;  // the oldest first
  std::unordered_map<std::string_view, std::list<Cached>::iterator> cache_index_;
};

}  // namespace codims
