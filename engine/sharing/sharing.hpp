#pragma once

#include <codims/block.hpp>
#include <codims/runtime.hpp>
#include <functional>
#include <optional>
#include <string>

#include "engine/grid/keys.hpp"

namespace codims::metadata {
class History;
}  // namespace codims::metadata

// Puts data sets on depots, and looks after them. wrappers/exnode reads them back.
namespace codims::sharing {

using Summarizer = std::function<std::optional<VolumeSummary>(
    const std::shared_ptr<const Dataset>& volume, const FieldInfo& field)>;

struct UploadOptions {
  std::string source;                        // a path, or a pattern of paths
  std::string output;                        // gzipped if it ends in .gz
  std::string grid = {};                     // a grid file; without one, the embedded depot
  std::optional<std::size_t> replicas = {};  // by default three, or one on each of fewer depots
  std::optional<std::size_t> blocks = {};    // of each snapshot of a volume
  bool as_files = false;                     // even if they are meshes or volumes
  metadata::History* history = nullptr;      // so that faster depots get more replicas
  Summarizer summarize = {};                 // so that readers need not sample the volume
  std::shared_ptr<const Dataset> data = {};  // from memory; `source` is then only its name
};

struct Outcome {
  bool sound = true;    // otherwise the command has failed
  std::string summary;  // one line
};

// Each of these warns of every fault that it finds or goes round. `grid` may be empty, and gives
// the depots' present addresses.

// Goes on from where an earlier upload of the same source to the same output stopped.
Outcome upload(const UploadOptions& options, Runtime& runtime);

// Has the depots read and hash every replica. `replicas` takes the place of the exNode's own count.
Outcome verify(const std::string& path, const std::string& grid,
               std::optional<std::size_t> replicas, Runtime& runtime);

// Replaces lost and corrupt replicas, on the grid's depots if there is one, and rewrites the file.
Outcome repair(const std::string& path, const std::string& grid,
               std::optional<std::size_t> replicas, Runtime& runtime);

enum class Removal : bool {
  exnode,     // or if there is no such file, an unfinished upload to its path
  unfinished  // which leaves an earlier exNode of that path alone
};

// Takes a data set off the depots. The file stays.
Outcome remove(const std::string& path, const std::string& grid, Removal which, Runtime& runtime);

}  // namespace codims::sharing
