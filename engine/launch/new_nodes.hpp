#pragma once

#include "engine/launch/launcher.hpp"

namespace codims {

// What the user typed after `grid up` or `grid add`.
struct NodesWanted {
  std::string way = {};                 // empty for no new nodes
  std::vector<std::string> hosts = {};  // one for each node; empty text unless the way is ssh
  LaunchNotes settings = {};            // notes for every node that is started
};

// Leaves out of `wanted` the nodes that the grid already has.
void drop_present(NodesWanted& wanted, const GridFile& grid);

// Names the nodes, gives each a folder, and lists them in the grid as starting. They take what the
// user did not set from the grid's last node of their kind.
void plan_nodes(const NodesWanted& wanted, GridFile& grid);

// A node's notes once the user's settings have replaced the remembered ones.
LaunchNotes with_settings(LaunchNotes notes, const LaunchNotes& settings);

}  // namespace codims
