#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <codims/text.hpp>
#include <set>

#include "wrappers/exnode/exnode.hpp"
#include "wrappers/exnode/exnode_file.hpp"
#include "wrappers/exnode/metadata.hpp"
#include "wrappers/reading.hpp"

namespace codims::exnode {
namespace {

constexpr std::size_t most_declared = std::size_t{1} << 56;

template <class Tag>
Id<Tag> next_id(Words& words) {
  const std::optional<Id<Tag>> id = Id<Tag>::parse(words.word());
  words.require(id.has_value());
  return id.value();
}

Vec3 next_vector(Words& words) { return {words.finite(), words.finite(), words.finite()}; }

ScalarType scalar_type_in(Words words) {
  const std::string_view name = words.word();
  auto type = ScalarType::int8;
  while (scalar_name(type) != name) {
    words.require(type != ScalarType::float64);
    type = static_cast<ScalarType>(static_cast<int>(type) + 1);
  }
  return type;
}

class ExNodeReader {
 public:
  explicit ExNodeReader(const std::string& path)
      : xml_(path), own_(xml_.find(xml_.root(), "codims")) {}

  ExNode read() {
    read_heading();
    read_depots();
    read_files();
    read_fields();
    for (const pugi::xml_node shape : xml_.list(own_, "shapes")) read_shape(shape);
    read_snapshots();
    read_patch_value_sizes();
    node_.lay_out(xml_.path());
    read_ranges();
    read_pieces();
    for (const pugi::xml_node mapping : xml_.root().children(mapping_tag_.c_str())) {
      read_mapping(mapping);
    }
    return std::move(node_);
  }

 private:
  void require(const char* name, bool sound) const { Words(xml_.path(), name, {}).require(sound); }

  void read_heading() {
    if (!own_) {
      bad_file(xml_.path(), "this exNode was not written by CoDIMS",
               "CoDIMS keeps the format of LoRS, but does not speak IBP to its depots");
    }
    if (const std::size_t version = xml_.count(own_, "version", 1, SIZE_MAX);
        version != format_version) {
      bad_file(xml_.path(),
               fmt::format("this exNode is of version {}, and only version {} can be read here",
                           version, format_version),
               "use a newer CoDIMS");
    }
    node_.name = xml_.text(xml_.root(), "filename");
    Words owner = xml_.words(own_, "owner");
    Words token = xml_.words(own_, "token");
    node_.access = {next_id<PublicKeyTag>(owner), next_id<ReadTokenTag>(token)};
    node_.replicas = xml_.count(own_, "replicas", 1, most_replicas);
    node_.block_count = xml_.count(own_, "blocks", 1, Cut::max_count);
    node_.piece_bytes = xml_.count(own_, "piece_bytes", 1, most_block_bytes);
  }

  void read_depots() {
    constexpr std::size_t longest_address = 4096;
    std::set<PublicKey> keys;
    for (const pugi::xml_node depot : xml_.list(own_, "depots")) {
      Words key = xml_.words(depot, "key");
      node_.depots.push_back({next_id<PublicKeyTag>(key), xml_.text(depot, "address")});
      const std::string& address = node_.depots.back().address;
      require("address", !address.empty() && address.size() <= longest_address &&
                             std::none_of(address.begin(), address.end(),
                                          [](unsigned char letter) { return letter < ' '; }));
      require("depots", keys.insert(node_.depots.back().key).second && keys.size() <= most_depots);
    }
    require("depots", !keys.empty());
  }

  void read_files() {
    std::set<std::string> names;
    for (const pugi::xml_node file : xml_.list(own_, "files")) {
      const std::string name = xml_.text(file, "name");
      if (!is_plain_name(name) || !names.insert(name).second) {
        bad_file(xml_.path(),
                 fmt::format("\"{}\" cannot be the name of a file in an exNode", excerpt(name)));
      }
      node_.files.push_back({name, xml_.count(file, "size", 0, most_declared)});
    }
  }

  void read_fields() {
    std::set<std::pair<std::string, bool>> names;
    for (const pugi::xml_node field : xml_.list(own_, "fields")) {
      const std::string location = xml_.text(field, "location");
      require("location", location == "points" || location == "cells");
      FieldInfo info{
          xml_.text(field, "name"),
          location == "points" ? FieldInfo::Location::points : FieldInfo::Location::cells,
          scalar_type_in(xml_.words(field, "type")),
          xml_.count(field, "components", 1, most_block_bytes),
          xml_.count(field, "preferred", 0, 1) == 1};
      require("fields", names.emplace(info.name, location == "points").second);
      node_.fields.push_back({std::move(info), read_summary(xml_.words(field, "summary"))});
    }
  }

  static std::optional<VolumeSummary> read_summary(Words words) {
    if (words.at_end()) return std::nullopt;
    VolumeSummary summary{static_cast<VolumeSummary::Kind>(
        words.count(0, static_cast<std::size_t>(VolumeSummary::Kind::labels)))};
    for (Vec3& point : summary.outline) point = next_vector(words);
    summary.background = words.finite();
    for (double& quantile : summary.quantiles) quantile = words.finite();
    words.require(std::is_sorted(summary.quantiles.begin(), summary.quantiles.end()));
    words.finish();
    return summary;
  }

  void read_shape(pugi::xml_node element) {
    if (xml_.find(element, "arrays")) {
      node_.shapes.emplace_back(read_mesh_shape(element));
    } else {
      node_.shapes.emplace_back(read_grid(element));
    }
    require("shapes", node_.shapes.back().index() == node_.shapes.front().index());
  }

  MeshShape read_mesh_shape(pugi::xml_node element) const {
    MeshShape mesh{scalar_type_in(xml_.words(element, "point_type"))};
    require("point_type", mesh.point_type >= ScalarType::float32);
    Words arrays = xml_.words(element, "arrays");
    for (std::size_t& tuples : mesh.tuples) tuples = arrays.count(0, UINT32_MAX);
    const auto [points, cells, cell_ends, corners, face_list_ends, cell_faces, face_ends,
                face_corners] = mesh.tuples;
    const bool has_faces = face_list_ends + cell_faces + face_ends + face_corners > 0;
    arrays.require(points > 0 && cell_ends == cells &&
                   (!has_faces || (cells > 0 && face_list_ends == cells)));
    arrays.finish();
    if (xml_.find(element, "patches"))
      mesh.patch_bytes = xml_.count(element, "patches", 1, most_declared);
    return mesh;
  }

  UniformGrid read_grid(pugi::xml_node element) const {
    Words size = xml_.words(element, "size");
    Words origin = xml_.words(element, "origin");
    Words axes = xml_.words(element, "axes");
    UniformGrid grid{{}, next_vector(origin)};
    std::size_t points = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      grid.size[axis] = size.count(1, UINT32_MAX);
      points = declared_product(xml_.path(), points, grid.size[axis]);
      grid.axes[axis] = next_vector(axes);
      axes.require(grid.axes[axis] != Vec3{});
    }
    for (Words* words : {&size, &origin, &axes}) words->finish();
    return grid;
  }

  void read_snapshots() {
    Words words = xml_.words(own_, "snapshots");
    while (!words.at_end()) {
      const StoredSnapshot snapshot{words.finite(), words.number<std::size_t>()};
      words.require(snapshot.shape < node_.shapes.size() &&
                    node_.snapshots.size() < most_mappings &&
                    (node_.snapshots.empty() || node_.snapshots.back().time < snapshot.time));
      node_.snapshots.push_back(snapshot);
    }
    words.require(node_.holds_files() ? node_.shapes.empty() : node_.files.empty());
  }

  void read_patch_value_sizes() {
    Words sizes = xml_.words(own_, "patch_values");
    for (StoredSnapshot& snapshot : node_.snapshots) {
      const auto* mesh = std::get_if<MeshShape>(&node_.shapes[snapshot.shape]);
      if (mesh != nullptr && mesh->patch_bytes > 0)
        snapshot.patch_value_bytes = sizes.count(1, most_declared);
    }
    sizes.finish();
  }

  void read_ranges() {
    Words words = xml_.words(own_, "ranges");
    for (Part& part : node_.parts) {
      if (part.of != Part::Of::field) continue;
      const bool single = part.form.type == ScalarType::float32 && part.form.components == 1;
      const auto next = [&] { return single ? words.number<float>() : words.number<double>(); };
      part.range = {next(), next(), words.count(0, part.form.tuples)};
      words.require(!std::isnan(part.range.low) && !std::isnan(part.range.high));
    }
    words.finish();
  }

  void read_pieces() {
    Words sizes = xml_.words(own_, "sizes");
    Words hashes = xml_.words(own_, "hashes");
    for (Piece& piece : node_.pieces) {
      piece.stored_size = sizes.count(1, piece.size);
      piece.hash = next_id<BlockHashTag>(hashes);
      edges_.push_back(edges_.back() + piece.size);
    }
    sizes.finish();
    hashes.finish();
  }

  std::size_t piece_starting_at(std::size_t offset) const {
    const auto edge = std::lower_bound(edges_.begin(), edges_.end(), offset);
    require("mapping", edge != edges_.end() && *edge == offset);
    return static_cast<std::size_t>(edge - edges_.begin());
  }

  // A capability is ibp://HOST:PORT/codims/DEPOT/READ, and the depot's own entry has its address.
  DepotId depot_of(pugi::xml_node mapping) const {
    std::string_view capability = trim(mapping.child(read_tag_.c_str()).text().get());
    require("read", capability.ends_with("/READ"));
    capability = capability.substr(0, capability.rfind('/'));
    Words number(xml_.path(), "read", capability.substr(capability.rfind('/') + 1));
    return static_cast<DepotId>(number.count(0, node_.depots.size() - 1));
  }

  void read_mapping(pugi::xml_node mapping) {
    if (const pugi::xml_node function = mapping.child(function_tag_.c_str())) {
      bad_file(xml_.path(), fmt::format("the exNode function \"{}\" is not supported",
                                        excerpt(function.attribute("name").value())));
    }
    const std::size_t offset = xml_.count(mapping, "exnode_offset", 0, most_declared);
    const std::size_t length = xml_.count(mapping, "logical_length", 1, most_declared);
    const DepotId depot = depot_of(mapping);
    const std::size_t end = piece_starting_at(offset + length);
    for (std::size_t piece = piece_starting_at(offset); piece < end; ++piece) {
      std::vector<DepotId>& holders = node_.pieces[piece].depots;
      // A repair that could not finish lists depots that may come back beside the new ones.
      require("mapping", holders.size() < 2 * most_replicas && ++replicas_ <= 2 * most_mappings &&
                             std::count(holders.begin(), holders.end(), depot) == 0);
      holders.push_back(depot);
    }
  }

  LorsDocument xml_;
  pugi::xml_node own_;
  std::string mapping_tag_ = xml_.tag("mapping");
  std::string read_tag_ = xml_.tag("read");
  std::string function_tag_ = xml_.tag("function");
  ExNode node_;
  std::vector<std::size_t> edges_ = {0};  // of the pieces, in the file that the mappings describe
  std::size_t replicas_ = 0;
};

}  // namespace

bool is_exnode_path(std::string_view path) {
  const std::string lower_path = lower_case(path);
  return std::any_of(extensions.begin(), extensions.end(),
                     [&](const std::string& extension) { return lower_path.ends_with(extension); });
}

ExNode read_exnode(const std::string& path) { return ExNodeReader(path).read(); }

StoredSet list_stored_blocks(const std::string& path) {
  const ExNode node = read_exnode(path);
  StoredSet set{node.access};
  for (const Piece& piece : node.pieces) set.blocks.push_back(node.stored_block(piece, path));
  return set;
}

}  // namespace codims::exnode
