#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/grid/grid_file.hpp"
#include "tests/support/process.hpp"
#include "wrappers/exnode/exnode.hpp"

namespace codims::testing {

std::string random_bytes(std::size_t size, unsigned seed);
bool has(const std::string& text, std::string_view part);

// A ball of floats whose values fall from 1 at `centre` to 0 outside.
std::string ball_values(Index3 size, double centre = 0.5);
std::string nrrd_text(std::string_view type, Index3 size, std::string_view values);

// Someone with a home and a working folder of their own.
class User {
 public:
  Scratch folder;
  Scratch home;

  Launch launch(std::vector<std::string> arguments) const;
  Finished run(std::vector<std::string> arguments) const;

  // Fails the test unless the command succeeds. Returns its standard output.
  std::string ok(std::vector<std::string> arguments) const;

  // Fails the test unless the command ends with that status. Returns its standard error.
  std::string fails(std::vector<std::string> arguments, int status = 1) const;

  std::string read(std::string_view name) const { return read_file(folder.path(name)); }
  bool exists(std::string_view name) const;
  exnode::ExNode exnode(std::string_view name) const;
};

// The files of a depot's folder that hold blocks, by their hashes.
std::multimap<BlockHash, std::string> block_files(const std::string& folder);
void flip_a_byte(const std::string& path);

// Nodes on loopback, listed in the file "grid.json" of their one member.
class LocalNodes {
 public:
  LocalNodes(const User& member, std::size_t count, const std::vector<std::string>& flags = {});

  void start(std::size_t node, const std::vector<std::string>& flags = {});
  void kill(std::size_t node) { processes_[node].reset(); }
  std::string folder(std::size_t node) const { return folders_.path(std::to_string(node)); }
  const std::string& address(std::size_t node) const { return grid_.nodes[node].address; }

 private:
  const User& member_;
  Scratch folders_;
  GridFile grid_;
  std::vector<std::unique_ptr<Process>> processes_;
};

}  // namespace codims::testing
