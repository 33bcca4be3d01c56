#pragma once

#include <codims/block_store.hpp>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace codims {

inline constexpr std::size_t most_grid_nodes = 10'000;

// What a launcher must remember to find a node again and to restart it: host, folder, job number.
using LaunchNotes = std::map<std::string, std::string>;

struct GridNode {
  std::string name;
  PublicKey key;
  std::string address;  // "host:port"
  LaunchNotes launch = {};

  NodeAddress where() const { return {key, address}; }
};

// A new node is recorded before it is started, so that it can be found if its launcher dies.
struct StartingNode {
  std::string name;
  LaunchNotes launch;
};

// The nodes of a grid, as versioned JSON. It holds no secret, so it can go to any member.
struct GridFile {
  std::vector<GridNode> nodes;
  LaunchNotes launch = {};
  std::vector<StartingNode> starting = {};
  std::set<PublicKey> members = {};  // whom a launcher admits to the nodes that it starts

  // Throws a data error that names the file and the fault. No two nodes share a name or a key.
  static GridFile read(const std::string& path);

  // The file is replaced whole or not at all.
  void write(const std::string& path) const;

  std::vector<NodeAddress> addresses() const;
};

}  // namespace codims
