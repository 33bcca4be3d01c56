#pragma once

#include <codims/block_store.hpp>
#include <map>
#include <string>
#include <vector>

namespace codims {

// What a launcher must remember to find a node again and to restart it: host, folder, job number.
using LaunchNotes = std::map<std::string, std::string>;

struct GridNode {
  std::string name;
  PublicKey key;
  std::string address;  // "host:port"
  LaunchNotes launch = {};

  NodeAddress where() const { return {key, address}; }
};

// The nodes of a grid, as versioned JSON. It holds no secret, so it can go to any member.
struct GridFile {
  std::vector<GridNode> nodes;
  LaunchNotes launch = {};

  // Throws a data error that names the file and the fault. No two nodes share a name or a key.
  static GridFile read(const std::string& path);

  // The file is replaced whole or not at all.
  void write(const std::string& path) const;

  std::vector<NodeAddress> addresses() const;
};

}  // namespace codims
