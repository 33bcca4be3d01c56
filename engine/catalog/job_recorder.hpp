#pragma once

#include <codims/registry.hpp>
#include <map>
#include <mutex>

#include "engine/catalog/scan_observer.hpp"
#include "metadata/history.hpp"
#include "operators/context.hpp"
#include "optimizer/cost_model.hpp"

namespace codims {

// Brings what earlier runs measured to one statement, and keeps what this one measures.
class JobRecorder {
 public:
  // Has the context's scans observed, so it must outlive the runs in that context.
  JobRecorder(metadata::History& history, Context& context);

  // Records `job` in the history, however it ends.
  void run(std::string_view statement, const std::function<void()>& job);

  // For optimizing a newly bound plan. Only the sources in that plan are observed.
  Knowledge knowledge_for(const Plan& bound);

  // What there is to learn from a complete scan of the table node, wherever that runs.
  std::optional<ScanWatch> watch(const Plan& table);

  void set_rows(std::int64_t rows) { rows_ = rows; }

 private:
  struct SourceState {
    metadata::Source source;
    std::optional<TableStatistics> known;
    std::optional<TableStatistics> learned = {};
  };

  std::optional<metadata::Source> source_of(const Plan& node) const;
  void find_sources(const Plan& plan);
  SourceState* state_of(const Plan& node);
  std::string plugin_of(const std::string& program) const;
  void record(std::string_view statement, const char* status, std::optional<std::string> error);

  metadata::History& history_;
  const Registry& registry_;
  const Profile& profile_;
  std::chrono::system_clock::time_point started_ = std::chrono::system_clock::now();
  std::int64_t start_ns_ = now_ns();
  std::optional<std::int64_t> rows_;
  std::map<std::string, std::optional<double>> costs_;

  std::map<std::pair<std::string, std::string>, SourceState> sources_;  // by path and reader
  std::mutex mutex_;                                                    // for what is learned
};

}  // namespace codims
