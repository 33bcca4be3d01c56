#pragma once

#include <memory>
#include <thread>
#include <vector>

#include "apps/tracing/field/flow_field.hpp"

namespace codims::tracing {

// Has a flow read snapshots into its cache, on a thread that mostly waits for the disk or for an
// importer. Destroying this waits for the snapshot that is being read, and drops the rest.
class ReadAhead {
 public:
  ReadAhead() = default;
  ReadAhead(std::shared_ptr<const FlowField> flow, std::vector<std::size_t> snapshots);

 private:
  std::jthread reader_;
};

}  // namespace codims::tracing
