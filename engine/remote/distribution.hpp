#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/catalog/scan_observer.hpp"
#include "engine/query_engine.hpp"
#include "engine/task_watcher.hpp"

namespace codims {

namespace metadata {
class History;
}
namespace jobs {
struct GridReport;
}

struct DistributionOptions {
  bool enabled = true;
  std::string grid_path;                            // empty for none
  std::map<std::string, std::string> plugin_files;  // by the plug-ins' names
  bool keeps_timeline = false;
  std::function<std::optional<ScanWatch>(const Plan& source)> watch;
  TaskWatcher* task_watcher = nullptr;
};

// Cuts a plan into fragments, and while it lives makes the engine run them on nodes: those of the
// grid or, with no grid, the depots of an exNode that a fragment reads. Those may be a stranger's,
// so they get nothing but that fragment's plan and the input of its loop.
class Distribution {
 public:
  Distribution(const Plan& plan, QueryEngine& engine, metadata::History& history,
               const DistributionOptions& options);
  ~Distribution();

  bool empty() const;
  jobs::GridReport report() const;
  void warn_of_troubles() const;

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace codims
