#include "apps/web/server/descriptions.hpp"

#include <fmt/format.h>

#include <codims/boundary.hpp>
#include <codims/confinement.hpp>
#include <codims/text.hpp>
#include <filesystem>

#include "apps/tracing/field/field_choice.hpp"
#include "apps/tracing/picture/hull.hpp"
#include "engine/launch/grid_status.hpp"
#include "wrappers/exnode/exnode_file.hpp"

namespace codims::web {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_outline_edges = 30'000;
constexpr std::size_t most_skin_faces = 60'000;
constexpr std::size_t most_listed_files = 20'000;

Json default_velocity(const Dataset& dataset) {
  try {
    return tracing::choose_velocity(dataset, "").name;
  } catch (const Error&) {
    return nullptr;
  }
}

// The creases, which are the same from every side. A ragged mesh gets a sample of them.
Json outline_edges(const tracing::Hull& hull) {
  const std::vector<std::array<Vec3, 2>> edges = tracing::outline_of(hull, {0, 0, 0});
  Json kept = Json::array();
  for (std::size_t i = 0; i < edges.size(); i += 1 + edges.size() / most_outline_edges) {
    kept.push_back(Json::array({json_of(edges[i][0]), json_of(edges[i][1])}));
  }
  return kept;
}

// From which the page finds the silhouette: each face's normal, and its corners among the points.
Json skin_of(const tracing::Hull& hull) {
  Json skin{{"points", Json::array()}, {"faces", Json::array()}};
  if (hull.flat_normal || hull.faces.size() > most_skin_faces) return skin;
  std::map<std::array<double, 3>, std::size_t> numbers;
  for (const tracing::Hull::Face& face : hull.faces) {
    Json corners = Json::array();
    for (const Vec3 corner : face.corners) {
      const auto [entry, is_new] =
          numbers.try_emplace({corner.x, corner.y, corner.z}, numbers.size());
      if (is_new) skin["points"].push_back(json_of(corner));
      corners.push_back(entry->second);
    }
    skin["faces"].push_back(Json::array({json_of(face.normal), corners}));
  }
  return skin;
}

GridFile depots_as_grid(const std::string& exnode_path) {
  std::map<PublicKey, std::string> addresses;
  for (const StoredBlock& block : exnode::list_stored_blocks(exnode_path).blocks) {
    for (const NodeAddress& replica : block.replicas) {
      if (!replica.is_folder()) addresses.emplace(replica.key, replica.address);
    }
  }
  GridFile grid;
  for (const auto& [key, address] : addresses) grid.nodes.push_back({address, key, address});
  return grid;
}

}  // namespace

Json describe_data(const Dataset& dataset) {
  const std::shared_ptr<const Geometry> geometry = dataset.geometry(0);
  const tracing::Hull hull = tracing::hull_of(*geometry);
  Json data{{"points", geometry->point_count()},
            {"cells", geometry->cell_count()},
            {"low", json_of(hull.bounds.low)},
            {"high", json_of(hull.bounds.high)},
            {"flatNormal", hull.flat_normal ? json_of(*hull.flat_normal) : Json()},
            {"outline", outline_edges(hull)},
            {"times", dataset.times()},
            {"velocity", default_velocity(dataset)},
            {"fields", Json::array()},
            {"patches", Json::array()}};
  data["skin"] = skin_of(hull);
  if (const auto* grid = std::get_if<UniformGrid>(&geometry->shape)) data["size"] = grid->size;
  for (const FieldInfo& field : dataset.fields()) {
    data["fields"].push_back({{"name", field.name},
                              {"components", field.components},
                              {"type", scalar_name(field.type)},
                              {"preferred", field.preferred}});
  }
  if (const auto* boundary = dynamic_cast<const Boundary*>(&dataset)) {
    for (const Patch& patch : boundary->patches(0)) data["patches"].push_back(patch.name);
  }
  return data;
}

const char* kind_of_file(const std::string& name, const Registry& registry) {
  const auto takes = [lower = lower_case(name)](const auto& reader) {
    return std::any_of(reader.extensions.begin(), reader.extensions.end(),
                       [&](const std::string& extension) { return lower.ends_with(extension); });
  };
  if (exnode::is_exnode_path(name)) return "exNode";
  if (std::any_of(registry.readers().begin(), registry.readers().end(), takes)) return "data";
  if (lower_case(name).ends_with(".xml")) return "visSpec";
  if (lower_case(name).ends_with(".sql")) return "query";
  try {
    registry.file_table_for(name);
    return "table";
  } catch (const Error&) {
    return nullptr;
  }
}

Json describe_folder(const std::string& path, const Registry& registry) {
  check_confinement(path);
  std::error_code failure;
  const fs::path folder = fs::canonical(path, failure);
  fs::directory_iterator entry;
  if (!failure) entry = fs::directory_iterator(folder, failure);
  if (failure) {
    throw Error(ErrorKind::data, fmt::format("cannot list \"{}\": {}", path, failure.message()));
  }
  Json entries = Json::array();
  for (; entry != fs::end(entry) && entries.size() < most_listed_files; entry.increment(failure)) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || !within_confinement(entry->path())) continue;
    const char* kind = entry->is_directory(failure) ? "folder" : kind_of_file(name, registry);
    if (kind == nullptr) continue;
    const std::uintmax_t bytes = entry->file_size(failure);
    entries.push_back({{"name", name},
                       {"path", short_path(entry->path())},
                       {"kind", kind},
                       {"bytes", failure ? Json() : Json(bytes)}});
  }
  const bool has_parent =
      folder != folder.parent_path() && within_confinement(folder.parent_path());
  return {{"path", folder.string()},
          {"parent", has_parent ? Json(folder.parent_path().string()) : Json()},
          {"complete", entry == fs::end(entry)},
          {"entries", entries}};
}

Json describe_nodes(const std::string& grid_path, const std::string& data_path) {
  Json nodes = Json::array();
  if (grid_path.empty() && !exnode::is_exnode_path(data_path)) return nodes;
  const GridFile grid = grid_path.empty() ? depots_as_grid(data_path) : GridFile::read(grid_path);
  for (const NodeState& node : grid_status(grid)) {
    // A guest is refused a node's status, which shows that it is there.
    nodes.push_back({{"name", node.name},
                     {"address", node.address},
                     {"up", node.state != "down"},
                     {"reason", node.reason}});
  }
  return nodes;
}

std::string short_path(const std::string& path) {
  const fs::path relative = fs::path(path).lexically_relative(fs::current_path());
  return relative.empty() || *relative.begin() == ".." ? path : relative.string();
}

}  // namespace codims::web
