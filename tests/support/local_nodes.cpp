#include "tests/support/local_nodes.hpp"

#include <filesystem>
#include <fstream>
#include <sstream>

#include "engine/grid/grid_file.hpp"
#include "engine/grid/keys.hpp"

namespace codims::testing {

LocalNodes::LocalNodes(std::size_t count, const std::vector<std::string>& options) {
  GridFile grid;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string name = "n" + std::to_string(i + 1);
    std::vector<std::string> arguments{"node", "--dir", files_.path(name), "--threads", "1"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    Process& node = *nodes_.emplace_back(std::make_unique<Process>(alone(arguments)));
    if (!eventually([&] { return node.out().ends_with('\n') || !node.running(); }) ||
        !node.running()) {
      throw std::runtime_error("a node did not start: " + node.err());
    }
    std::string key;
    std::string address;
    std::istringstream(node.out()) >> key >> address;
    grid.nodes.push_back({name, parse_public_key(key, name), address});
  }
  grid.write(grid_file());
}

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
