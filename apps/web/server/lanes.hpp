#pragma once

#include <map>

#include "apps/web/server/lane.hpp"

namespace codims::web {

// The lanes of all open pages, by the names that the pages gave them. Safe to use from any thread.
class Lanes {
 public:
  static constexpr std::size_t most_lanes = 64;

  // Throws if a lane cannot be made with these options.
  explicit Lanes(LaneOptions options);

  // A new one takes the place of the one that has been idle longest, if there are too many.
  std::shared_ptr<Lane> open(const std::string& name);
  std::shared_ptr<Lane> find(const std::string& name);  // null if it is not open

  // These cancel what runs, and free the data.
  void close(const std::string& name);
  void close_all();  // for good

  // A page that is killed or cut off cannot say that it has gone. One that is there keeps asking
  // for the progress of what it runs, which counts as a use.
  void close_unused_since(std::chrono::steady_clock::time_point time);

  const TaskLog& tasks() const { return tasks_; }

 private:
  struct Entry {
    std::shared_ptr<Lane> lane;
    std::chrono::steady_clock::time_point used;

    bool is_idle() const { return lane.use_count() == 1; }
  };

  LaneOptions options_;
  TaskLog tasks_;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  bool closed_ = false;
};

}  // namespace codims::web
