#pragma once

#include <atomic>
#include <codims/registry.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/client.hpp"
#include "optimizer/binder/scope.hpp"

namespace codims {

class Catalog;
class WarmData;

struct ControlOptions {
  std::size_t threads = 0;               // 0 for one on each core
  std::size_t memory_limit = 0;          // in bytes, for the whole process; 0 for the default
  std::optional<std::string> home = {};  // of the catalog, in place of $CODIMS_HOME
  std::string grid = {};                 // the path of a grid file
};

struct RunOptions {
  std::string output = {};   // a file for the rows of the last query, in place of the client
  bool explain = false;      // show each query's plan instead of running it
  std::string profile = {};  // a JSON file for what each query measured
};

// Takes query text through the parser, the optimizer and the engine. Views, settings, parameters
// and plug-ins last from one run to the next. One thread at a time may use it, apart from cancel.
class Control {
 public:
  // The registry gets the engine's own programs and settings too.
  Control(Registry registry, Client& client, const ControlOptions& options = {});
  ~Control();

  // Stops at the first statement that fails, with an Error whose range points into `text`.
  void run(std::string_view text, const RunOptions& options = {});

  // For work that moves data and is no query, such as an upload. It counts as a run.
  void perform(const std::function<void(Runtime&)>& job);

  // Stops the current run. Safe to call from a signal handler.
  void cancel() { cancelled_ = true; }

  void load_plugin(const std::string& path);
  void warn_of_unread_parameters();

  const Registry& registry() const { return registry_; }
  const std::map<std::string, std::string>& plugin_files() const { return plugin_files_; }
  Scope& scope() { return scope_; }
  Catalog& catalog() { return *catalog_; }

 private:
  struct Threads;
  friend class Statement;

  Registry registry_;
  Client& client_;
  std::string grid_;
  std::map<std::string, std::string> plugin_files_;
  Scope scope_;
  std::unique_ptr<Threads> threads_;
  std::atomic<bool> cancelled_ = false;
  std::unique_ptr<Catalog> catalog_;
  std::shared_ptr<WarmData> warm_;
};

// As a parameter is typed after `-p name=`: an integer, a real, true, false, or else text. Single
// quotes around it make it text.
Value parse_parameter(std::string_view text);

}  // namespace codims
