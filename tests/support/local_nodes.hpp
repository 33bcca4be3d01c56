#pragma once

#include <memory>

#include "tests/support/process.hpp"

namespace codims::testing {

// Real nodes named n1, n2 and so on, with one thread each, and their grid file. They are children
// of the test, so that it can signal them. Link the test with codims_test_nodes.
class LocalNodes {
 public:
  explicit LocalNodes(std::size_t count, const std::vector<std::string>& options = {});

  std::string grid_file() const { return files_.path("grid.json"); }
  std::string home() const { return files_.path("home"); }  // of their one member
  Process& node(std::size_t index) { return *nodes_[index]; }

  // A command of the member, with or without `--grid`.
  Launch on_grid(std::vector<std::string> arguments) const;
  Launch alone(std::vector<std::string> arguments) const;

  // The ids of a node's worker processes.
  std::vector<pid_t> workers(std::size_t index) const;

 private:
  Scratch files_;
  std::vector<std::unique_ptr<Process>> nodes_;
};

}  // namespace codims::testing
