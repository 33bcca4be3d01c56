#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "engine/client.hpp"
#include "operators/context.hpp"

namespace codims {

// Runs the plans of one statement, and is the runtime of their programs.
class QueryEngine : public Runtime {
 public:
  QueryEngine(const Registry& registry, Client& client, const std::atomic<bool>& cancelled,
              std::string grid_path = {});
  ~QueryEngine() override;

  // Settings for the runs to come.
  Context& context() { return context_; }
  Profile& profile() { return profile_; }

  std::set<std::string> opened_datasets();

  // So that they are given again, to another statement.
  void forget_warnings();

  // Does not finish the writer.
  void run(const Plan& plan, Writer& writer);

  const Registry& registry() const override { return registry_; }
  std::size_t memory_limit() const override;
  void check_cancelled() const override;
  void warn(const std::string& message) override;
  void report_progress(double fraction) override;
  Batch collect(Split& split, const Schema& schema) override;
  Batch evaluate(Plan plan, Planner& planner) override;
  Evaluator compile(const Expr& expression, std::span<const PlanColumn> layout) override;
  BlockStore& block_store() override;

 protected:
  std::shared_ptr<const Dataset> read_dataset(const std::string& path) override;

  // For an engine whose own members those objects use.
  void drop_shared_objects();

 private:
  struct SharedObject;

  std::shared_ptr<void> shared_object(const std::string& key,
                                      const std::function<std::shared_ptr<void>()>& make) override;

  const Registry& registry_;
  Client& client_;
  const std::atomic<bool>& cancelled_;
  std::string grid_path_;
  Profile profile_;
  Context context_{*this, profile_};
  mutable std::atomic<std::int64_t> next_memory_check_ns_ = 0;

  std::mutex mutex_;
  std::set<std::string> warnings_;
  std::set<std::string> datasets_;
  std::map<std::string, std::unique_ptr<SharedObject>> shared_;
};

}  // namespace codims
