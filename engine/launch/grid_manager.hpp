#pragma once

#include "engine/grid/private_files.hpp"
#include "engine/launch/new_nodes.hpp"
#include "engine/node/node_requests.hpp"

namespace codims {

// Changes a grid and its file together, so that whatever runs is recorded there. One at a time
// works on a file; another waits. When some nodes fail the rest are still served, and then an
// error names each failed node with its cause.
class GridManager {
 public:
  GridManager(std::string path, LaunchContext context);

  // Starts the nodes that are down, and those of `wanted` that the grid lacks.
  void up(NodesWanted wanted);

  void add(const NodesWanted& wanted);

  // Adds a running node that was started by hand.
  void adopt(const NodeAddress& node);

  void down();

  // Stops a node and forgets it. Its folder stays.
  void remove(const std::string& name, bool even_if_unreachable);

  // Nodes that are down learn of the member when they come up.
  void admit(const PublicKey& member);

 private:
  std::vector<NodeReport> open_as_member();
  std::vector<NodeTask> all_tasks() const;
  void start(std::vector<NodeTask>& tasks, std::size_t first_unused);
  void record(const NodeTask& task);
  void forget(const std::string& name);
  void warn_of_loopback_nodes() const;

  std::string path_;
  LaunchContext context_;
  FileHandle lock_;
  bool is_new_;
  GridFile grid_;
  KeyPair identity_;
  Caller caller_;
};

}  // namespace codims
