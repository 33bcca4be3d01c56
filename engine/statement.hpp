#pragma once

#include <codims/input_watch.hpp>

#include "engine/catalog/job_recorder.hpp"
#include "engine/control.hpp"
#include "engine/query_engine.hpp"
#include "optimizer/binder/binder.hpp"

namespace codims {

// One statement of a run, from binding to its last row.
class Statement {
 public:
  Statement(Control& control, const ast::Statement& parsed, std::string_view script,
            const RunOptions& options);

  void run();

  // As JSON, if the options ask for a profile and a query ran.
  const std::string& profile() const { return profile_; }

 private:
  // Where a query's rows go; with no path, to the client.
  struct Destination {
    std::string path;
    const SinkProgram* sink = nullptr;
    Options options = {};
    SourceRange range = {};
  };

  void run(const ast::QueryPtr& query);
  void run(const ast::Copy& copy);
  void run(const ast::CreateView& create);
  void run(const ast::CreateDataset& create);
  void run(const ast::Drop& drop);
  void run(const ast::Set& set);
  void run(const ast::Load& load);

  bool only_explains() const;
  const SinkProgram& sink_for(const std::string& path) const;
  Plan plan(const ast::Query& query);
  void execute(const Plan& plan, const Destination& destination);
  std::unique_ptr<Writer> open_writer(const Schema& schema, const Destination& destination);

  Control& control_;
  const ast::Statement& parsed_;
  std::string_view text_;
  const RunOptions& options_;
  std::int64_t start_ns_ = now_ns();
  InputWatch inputs_;
  QueryEngine engine_;
  Binder binder_;
  JobRecorder recorder_;
  std::string profile_;
};

}  // namespace codims
