#include "engine/remote/venue.hpp"

#include <algorithm>
#include <filesystem>

#include "engine/grid/grid_file.hpp"

namespace codims::jobs {
namespace {

std::vector<Member> depots_of(const exnode::StoredSet& set) {
  std::map<PublicKey, std::string> addresses;
  for (const StoredBlock& block : set.blocks) {
    for (const NodeAddress& replica : block.replicas) {
      if (!replica.is_folder()) addresses.emplace(replica.key, replica.address);
    }
  }
  std::vector<Member> members;
  members.reserve(addresses.size());
  for (const auto& [key, address] : addresses)
    members.push_back({printable_text(address), {key, address}});
  return members;
}

// A plan counts the programs that share a name, so a node needs every plug-in that has the name.
std::set<std::string> plugins_with(const std::set<std::string>& names, const Registry& registry) {
  std::set<std::string> plugins;
  const auto look_in = [&](const auto& programs) {
    for (const Program& program : programs) {
      if (names.contains(program.name)) plugins.insert(program.plugin);
    }
  };
  look_in(registry.scalars());
  look_in(registry.aggregates());
  look_in(registry.tables());
  return plugins;
}

}  // namespace

Venue::Venue(QueryEngine& engine, const DistributionOptions& options, const std::string& exnode)
    : engine_(engine), options_(options) {
  if (options.grid_path.empty()) {
    inputs_.add(exnode, false);
    inputs_.inputs[0] = {exnode};  // where it lies on this machine is nobody else's business
    members_ = depots_of(inputs_.stored[0]);
    return;
  }
  for (const GridNode& node : GridFile::read(options.grid_path).nodes) {
    members_.push_back({node.name, node.where()});
  }
}

Venue::~Venue() {
  if (manager_) manager_->close();
}

void Venue::add(const Fragment& fragment) {
  const std::set<std::string> datasets = engine_.opened_datasets();
  for (const std::string& path : paths_named(fragment, engine_.registry(), datasets)) {
    inputs_.add(path, datasets.contains(path));
  }
  for (const Program* program : fragment.programs(engine_.registry()))
    programs_.insert(program->name);
}

JobSpec Venue::spec(const DepotClient& client) const {
  JobSpec spec{.version = std::string(version()),
               .inputs = inputs_.inputs,
               .adaptive = engine_.context().adaptive};
  const std::set<std::string> used = plugins_with(programs_, engine_.registry());
  for (const std::string& plugin : engine_.registry().plugins()) {
    if (!used.contains(plugin)) continue;
    const auto file = options_.plugin_files.find(plugin);
    spec.plugins.push_back(file == options_.plugin_files.end()
                               ? plugin
                               : std::filesystem::path(file->second).filename().string());
  }
  for (const exnode::StoredSet& set : inputs_.stored) spec.data_sets.push_back(set.access);
  if (options_.grid_path.empty()) return spec;
  spec.cache_token = client.shipping_set().token;
  if (!inputs_.stored.empty()) {
    for (const Member& member : members_) spec.known.push_back(member.where);
  }
  return spec;
}

std::shared_ptr<EngineManager> Venue::manager() {
  if (!manager_) {
    auto& client = dynamic_cast<DepotClient&>(engine_.block_store());
    manager_ = std::make_shared<EngineManager>(members_, spec(client), client.caller(),
                                               supplier_.emplace(inputs_, engine_));
  }
  return manager_;
}

std::vector<Member> Venue::members() const {
  if (!manager_) return members_;
  const std::lock_guard lock(manager_->mutex);
  return manager_->members;
}

}  // namespace codims::jobs
