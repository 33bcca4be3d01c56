#pragma once

#include <condition_variable>

#include "apps/web/server/outcome.hpp"
#include "apps/web/server/task_log.hpp"
#include "engine/control.hpp"

namespace codims::web {

struct LaneOptions {
  ControlOptions control;
  std::vector<std::string> plugins;
};

// One Control, which keeps its data warm and serves one kind of a page's requests, one at a time.
// A page numbers them, as they may arrive in any order, and each cancels those with lower numbers.
class Lane final : public Client, public TaskWatcher {
 public:
  Lane(const LaneOptions& options, TaskLog& tasks);

  // Throws what the job does, or that it was cancelled.
  void serve(std::uint64_t number, Outcome& outcome, const std::function<void(Control&)>& job);

  // Returns once none with a lower number runs.
  void cancel_before(std::uint64_t number);

  // Of the running request, from 0 to 1; negative if it is not known.
  double progress() const { return progress_; }

 private:
  void make_way(std::uint64_t number, std::unique_lock<std::mutex>& lock);

  std::unique_ptr<Writer> open_result(const Schema& schema, Runtime& runtime) override;
  void show_plan(const std::string& text) override;
  void show_note(const std::string& line) override;
  void warn(const std::string& message) override;
  void show_progress(double fraction) override { progress_ = fraction; }
  void watch(const TaskEvent& event) override { tasks_.record(event, query_); }

  TaskLog& tasks_;
  std::mutex mutex_;
  std::condition_variable idle_;
  std::uint64_t latest_ = 0;
  std::optional<std::uint64_t> running_;

  Outcome* outcome_ = nullptr;  // of the running request
  std::atomic<std::uint64_t> query_ = 0;
  std::atomic<double> progress_ = -1;
  Control control_;
};

}  // namespace codims::web
