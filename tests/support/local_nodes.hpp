#pragma once

#include <memory>

#include "engine/grid/grid_file.hpp"
#include "tests/support/process.hpp"

namespace codims::testing {

// Real nodes named n1, n2 and so on, with one thread each, and their grid file. They are children
// of the test, so that it can signal them. Link the test with codims_test_nodes.
class LocalNodes {
 public:
  explicit LocalNodes(std::size_t count, const std::vector<std::string>& options = {});

  // For a member whose home and grid file lie elsewhere.
  LocalNodes(std::size_t count, const std::vector<std::string>& options, const std::string& home,
             const std::string& grid_file);

  // Starts one more node, or starts one again in its folder, and rewrites the grid file.
  void start(std::size_t index, const std::vector<std::string>& options = {});
  void kill(std::size_t index) { nodes_[index].reset(); }

  const std::string& grid_file() const { return grid_file_; }
  const std::string& home() const { return home_; }  // of their one member
  Process& node(std::size_t index) { return *nodes_[index]; }
  std::string folder(std::size_t index) const;
  const std::string& address(std::size_t index) const { return grid_.nodes[index].address; }

  // A command of the member, with or without `--grid`.
  Launch on_grid(std::vector<std::string> arguments) const;
  Launch alone(std::vector<std::string> arguments) const;

  // The ids of a node's worker processes.
  std::vector<pid_t> workers(std::size_t index) const;

 private:
  Scratch files_;
  std::string home_ = files_.path("home");
  std::string grid_file_ = files_.path("grid.json");
  GridFile grid_;
  std::vector<std::unique_ptr<Process>> nodes_;
};

}  // namespace codims::testing
