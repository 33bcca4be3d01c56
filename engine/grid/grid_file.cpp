#include "engine/grid/grid_file.hpp"

#include <fmt/core.h>

#include <codims/error.hpp>
#include <codims/files.hpp>
#include <nlohmann/json.hpp>

#include "engine/grid/unmarked_text.hpp"
#include "engine/transport/endpoint.hpp"

namespace codims {
namespace {

using Json = nlohmann::ordered_json;

constexpr int grid_file_version = 1;
constexpr int most_depth = 16;
constexpr std::size_t most_grid_file_bytes = 64 << 20;

// `GridFile::read` adds the file's name.
[[noreturn]] void refuse(const std::string& fault) { throw std::invalid_argument(fault); }

std::string text_of(const Json& object, const std::string& name, const std::string& owner) {
  if (!object.contains(name) || !object[name].is_string()) {
    refuse(fmt::format("{} needs \"{}\" as text in quotes", owner, name));
  }
  std::string text = object[name];
  if (text.find('\0') != std::string::npos) refuse(fmt::format("{} holds a null byte", owner));
  return text;
}

Json optional_list(const Json& root, const std::string& name) {
  Json list = root.value(name, Json::array());
  if (!list.is_array()) refuse(fmt::format("its \"{}\" is not a list", name));
  return list;
}

PublicKey key_of(const Json& text, const std::string& owner) {
  const auto key = text.is_string() ? PublicKey::parse(text.get<std::string>()) : std::nullopt;
  if (!key) refuse(fmt::format("the key of {} is not 64 hexadecimal digits", owner));
  return *key;
}

LaunchNotes notes_of(const Json& object, const std::string& owner) {
  LaunchNotes notes;
  if (!object.contains("launch")) return notes;
  for (const auto& note : object["launch"].items()) {
    notes[note.key()] = text_of(object["launch"], note.key(), "the \"launch\" of " + owner);
  }
  return notes;
}

GridNode node_of(const Json& entry, const std::string& owner) {
  const PublicKey key = key_of(text_of(entry, "key", owner), owner);
  const std::string address = text_of(entry, "address", owner);
  if (Endpoint::parse(address).value_or(Endpoint{}).port == 0) {
    refuse(fmt::format("the address of {} is \"{}\", not HOST:PORT", owner, address));
  }
  return {text_of(entry, "name", owner), key, address, notes_of(entry, owner)};
}

GridFile grid_of(const Json& root) {
  if (!root.contains("codims_grid")) refuse("it has no \"codims_grid\" version");
  if (root["codims_grid"] != grid_file_version) {
    refuse(fmt::format("it has version {}, and this program reads version {}",
                       root["codims_grid"].dump(), grid_file_version));
  }
  if (!root.contains("nodes") || !root["nodes"].is_array()) refuse("it has no list of \"nodes\"");
  GridFile grid{.launch = notes_of(root, "the grid")};
  std::set<std::string> names;
  std::set<PublicKey> keys;
  for (const Json& entry : root["nodes"]) {
    const std::string owner = fmt::format("node {}", grid.nodes.size() + 1);
    const GridNode& node = grid.nodes.emplace_back(node_of(entry, owner));
    if (!names.insert(node.name).second) refuse(owner + " has the name of an earlier node");
    if (!keys.insert(node.key).second) refuse(owner + " has the key of an earlier node");
  }
  for (const Json& entry : optional_list(root, "starting")) {
    const std::string owner = "a starting node";
    grid.starting.push_back({text_of(entry, "name", owner), notes_of(entry, owner)});
    if (!names.insert(grid.starting.back().name).second) refuse(owner + " has another's name");
  }
  for (const Json& key : optional_list(root, "members"))
    grid.members.insert(key_of(key, "a member"));
  return grid;
}

}  // namespace

GridFile GridFile::read(const std::string& path) {
  const InputFile file = InputFile::open_here(path);
  // Parsing slows with the square of a list's length, so a long one is refused on the way.
  const auto limit = [nodes = std::size_t{0}](int depth, Json::parse_event_t event,
                                              const Json&) mutable {
    if (depth > most_depth) refuse("it is nested too deeply");
    if (depth == 2 && event == Json::parse_event_t::object_start && ++nodes > most_grid_nodes) {
      refuse(fmt::format("a grid has at most {} nodes", most_grid_nodes));
    }
    return true;
  };
  std::string fault;
  try {
    if (file.size > most_grid_file_bytes) {
      refuse(fmt::format("it is larger than {} MiB", most_grid_file_bytes >> 20));
    }
    return grid_of(Json::parse(unmarked_text(path, file), limit));
  } catch (const Json::exception& error) {
    // The rest quotes the file, which may be a key file given by mistake.
    fault = error.what();
    fault = fault.substr(0, fault.find("; last read")).substr(fault.find(' ') + 1);
  } catch (const std::invalid_argument& error) {
    fault = error.what();
  }
  throw Error(ErrorKind::data, fmt::format("\"{}\" is not a usable grid file: {}", path, fault));
}

void GridFile::write(const std::string& path) const {
  Json root{{"codims_grid", grid_file_version}, {"nodes", Json::array()}};
  for (const GridNode& node : nodes) {
    Json entry{{"name", node.name}, {"key", node.key.hex()}, {"address", node.address}};
    if (!node.launch.empty()) entry["launch"] = node.launch;
    root["nodes"].push_back(std::move(entry));
  }
  if (!launch.empty()) root["launch"] = launch;
  for (const StartingNode& node : starting) {
    root["starting"].push_back({{"name", node.name}, {"launch", node.launch}});
  }
  for (const PublicKey& member : members) root["members"].push_back(member.hex());
  OutputFile file(path);
  try {
    file.write(root.dump(2) + "\n");
  } catch (const Json::type_error&) {
    throw Error(ErrorKind::data,
                fmt::format("cannot write \"{}\": a path or an option is not UTF-8", path));
  }
  file.commit();
}

std::vector<NodeAddress> GridFile::addresses() const {
  std::vector<NodeAddress> all;
  all.reserve(nodes.size());
  for (const GridNode& node : nodes) all.push_back(node.where());
  return all;
}

}  // namespace codims
