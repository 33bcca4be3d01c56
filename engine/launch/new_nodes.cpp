#include "engine/launch/new_nodes.hpp"

#include <fmt/core.h>

#include <codims/error.hpp>
#include <filesystem>

#include "engine/grid/keys.hpp"
#include "engine/launch/hosts.hpp"

namespace codims {
namespace {

constexpr std::size_t grid_id_digits = 12;

std::vector<StartingNode> every_node(const GridFile& grid) {
  std::vector<StartingNode> all;
  all.reserve(grid.nodes.size() + grid.starting.size());
  for (const GridNode& node : grid.nodes) all.push_back({node.name, node.launch});
  all.insert(all.end(), grid.starting.begin(), grid.starting.end());
  return all;
}

// Another machine has a home of its own, at which relative paths start.
std::filesystem::path base_folder(const LaunchNotes& notes) {
  const std::string chosen = noted(notes, note::base);
  const std::string base = chosen.empty() ? codims_home() + "/grids" : chosen;
  if (noted(notes, note::way) != "ssh") return std::filesystem::absolute(base);
  const char* home = std::getenv("HOME");
  const std::string prefix = chosen.empty() && home != nullptr ? home + std::string("/") : "~/";
  return base.starts_with(prefix) ? base.substr(prefix.size()) : base;
}

}  // namespace

void drop_present(NodesWanted& wanted, const GridFile& grid) {
  std::map<std::string, std::size_t> present;
  for (const StartingNode& node : every_node(grid)) {
    if (noted(node.launch, note::way) != wanted.way) continue;
    ++present[wanted.way == "ssh" ? noted(node.launch, note::host) : ""];
  }
  std::vector<std::string> missing;
  for (const std::string& host : wanted.hosts) {
    if (present[host] == 0) {
      missing.push_back(host);
    } else {
      --present[host];
    }
  }
  wanted.hosts = missing;
}

void plan_nodes(const NodesWanted& wanted, GridFile& grid) {
  const std::vector<StartingNode> present = every_node(grid);
  if (present.size() + wanted.hosts.size() > most_grid_nodes) {
    throw Error(ErrorKind::usage, fmt::format("a grid has at most {} nodes", most_grid_nodes));
  }
  LaunchNotes model{{note::way, wanted.way}, {note::from, std::filesystem::current_path()}};
  std::set<std::string> names;
  for (const StartingNode& node : present) {
    if (noted(node.launch, note::way) == wanted.way) model = node.launch;
    names.insert(node.name);
  }
  model.erase(note::host);
  model = with_settings(model, wanted.settings);
  if (wanted.settings.contains(note::base)) model[note::base] = wanted.settings.at(note::base);
  const std::filesystem::path base = base_folder(model);
  if (model.contains(note::base)) model[note::base] = base;

  // The id keeps the folders and the jobs of different grids apart.
  std::string& id = grid.launch["id"];
  if (id.empty()) id = random_token().hex().substr(0, grid_id_digits);
  std::size_t number = 0;
  for (const std::string& host : wanted.hosts) {
    StartingNode node{.launch = model};
    do {
      node.name = fmt::format("node{}", ++number);
    } while (names.contains(node.name));
    node.launch[note::folder] = base / id / node.name;
    if (wanted.way == "ssh") node.launch[note::host] = host;
    if (wanted.way == "slurm") node.launch[note::job] = fmt::format("codims-{}-{}", id, node.name);
    grid.starting.push_back(node);
  }
}

LaunchNotes with_settings(LaunchNotes notes, const LaunchNotes& settings) {
  const std::string way = noted(notes, note::way);
  for (const auto& [name, value] : settings) {
    const bool of_launcher = name == way + "-options";
    if (way.empty() || !(of_launcher || name == note::program || name.starts_with("--"))) continue;
    if (of_launcher && noted(notes, name) != value) {
      notes[note::from] = std::filesystem::current_path();
    }
    notes[name] = value;
  }
  return notes;
}

}  // namespace codims
