#pragma once

#include <codims/files.hpp>
#include <codims/registry.hpp>
#include <map>
#include <set>

#include "engine/jobs/protocol.hpp"
#include "optimizer/fragments.hpp"
#include "wrappers/exnode/exnode_file.hpp"

namespace codims::jobs {

// The paths that a fragment's programs may read: the first option of each source, and any option
// that the statement has opened as a data set.
std::set<std::string> paths_named(const Fragment& fragment, const Registry& registry,
                                  const std::set<std::string>& datasets);

// Whether a call has a large value among its options. Binding may have read it from any file.
bool holds_bound_data(const Fragment& fragment);

// False if it reads a pipe or a device.
bool can_be_read_again(const Plan& source, const Registry& registry);

// All that the nodes of one statement may ask their client for.
struct JobInputs {
  std::vector<Input> inputs;
  std::vector<exnode::StoredSet> stored;
  // Mapped from the start, so that all nodes get one version of a file that grows or is replaced.
  std::map<std::string, InputFile> files;

  void add(const std::string& path, bool is_dataset);
};

}  // namespace codims::jobs
