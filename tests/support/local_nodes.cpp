#include "tests/support/local_nodes.hpp"

#include <filesystem>
#include <fstream>
#include <sstream>

#include "engine/grid/keys.hpp"

namespace codims::testing {
namespace {

std::string node_name(std::size_t index) { return "n" + std::to_string(index + 1); }

}  // namespace

LocalNodes::LocalNodes(std::size_t count, const std::vector<std::string>& options) {
  for (std::size_t i = 0; i < count; ++i) start(i, options);
}

LocalNodes::LocalNodes(std::size_t count, const std::vector<std::string>& options,
                       const std::string& home, const std::string& grid_file)
    : home_(home), grid_file_(grid_file) {
  for (std::size_t i = 0; i < count; ++i) start(i, options);
}

void LocalNodes::start(std::size_t index, const std::vector<std::string>& options) {
  nodes_.resize(std::max(nodes_.size(), index + 1));
  grid_.nodes.resize(nodes_.size());
  kill(index);
  std::vector<std::string> arguments{"node", "--dir", folder(index), "--threads", "1"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  Process& node = *(nodes_[index] = std::make_unique<Process>(alone(arguments)));
  if (!eventually([&] { return node.out().ends_with('\n') || !node.running(); }) ||
      !node.running()) {
    throw std::runtime_error("a node did not start: " + node.err());
  }
  std::string key;
  std::string address;
  std::istringstream(node.out()) >> key >> address;
  grid_.nodes[index] = {node_name(index), parse_public_key(key, node_name(index)), address};
  grid_.write(grid_file_);
}

std::string LocalNodes::folder(std::size_t index) const { return files_.path(node_name(index)); }

Launch LocalNodes::alone(std::vector<std::string> arguments) const {
  return {.arguments = std::move(arguments), .environment = {{"CODIMS_HOME", home()}}};
}

Launch LocalNodes::on_grid(std::vector<std::string> arguments) const {
  arguments.insert(arguments.end(), {"--grid", grid_file()});
  return alone(std::move(arguments));
}

std::vector<pid_t> LocalNodes::workers(std::size_t index) const {
  std::vector<pid_t> children;
  const std::string threads = "/proc/" + std::to_string(nodes_[index]->pid()) + "/task";
  for (const auto& thread : std::filesystem::directory_iterator(threads)) {
    std::ifstream list(thread.path() / "children");
    for (pid_t child = 0; list >> child;) children.push_back(child);
  }
  return children;
}

}  // namespace codims::testing
