#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "apps/python/gathered_rows.hpp"
#include "apps/python/memory_inputs.hpp"
#include "engine/control.hpp"

namespace codims::python {

// What a connection's statements have defined. Each run starts from a copy and then adds its own
// changes, so that any number of them may go on at once.
struct Definitions {
  std::mutex mutex;
  std::map<std::string, View> views;
  std::map<std::string, Value> settings;
  std::map<std::string, std::string> plugin_files;
};

struct Function {
  std::string name;
  Type result;
  Kernel kernel;
};

struct Request {
  Parameters parameters;
  MemoryInputs inputs;
  std::size_t batch_rows = SIZE_MAX;

  // These two are called from any thread. The kind is "warning", "note" or "plan".
  std::function<void(const char* kind, const std::string& text)> tell;
  std::function<void(GatheredRows&)> deliver;
};

// A Control whose client is Python. It serves one request at a time.
class Session final : public Client {
 public:
  Session(const ControlOptions& options, std::shared_ptr<Definitions> definitions,
          const std::vector<Function>& functions);

  void run(Request request, const std::string& text, const RunOptions& options);

  // `given` has the flags of `codims upload`.
  void upload(Request request, const Options& given);

  void cancel() { control_.cancel(); }
  double progress() const { return progress_; }

 private:
  Registry registry_with(const std::vector<Function>& functions);
  void serve(Request request, const std::function<void()>& job);

  std::unique_ptr<Writer> open_result(const Schema& schema, Runtime& runtime) override;
  void show_plan(const std::string& text) override;
  void show_note(const std::string& line) override { request_.tell("note", line); }
  void warn(const std::string& message) override { request_.tell("warning", message); }
  void show_progress(double fraction) override { progress_ = fraction; }

  ControlOptions options_;
  std::shared_ptr<Definitions> definitions_;
  Request request_;
  std::set<std::string> functions_used_;
  std::atomic<double> progress_ = 0;
  Control control_;
  std::size_t memory_limit_;
};

}  // namespace codims::python
