#pragma once

#include <span>

#include "engine/grid/grid_file.hpp"
#include "engine/node/node_requests.hpp"

namespace codims {

struct NodeState {
  std::string name;
  std::string address;  // empty if it never started
  std::string state;    // "up", "down", or "refused" if it runs but will not tell this user
  std::optional<NodeStatus> status = {};
  std::string reason = {};  // why it is not up
};

std::vector<NodeState> grid_status(const GridFile& grid);

// A list of objects. What is not known of a node is null.
std::string status_as_json(std::span<const NodeState> nodes);

}  // namespace codims
