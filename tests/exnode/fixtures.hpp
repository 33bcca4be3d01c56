#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/support/local_nodes.hpp"
#include "tests/support/text.hpp"
#include "wrappers/exnode/exnode.hpp"

namespace codims::testing {

std::string random_bytes(std::size_t size, unsigned seed);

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

  // Their one member is this user, who finds them listed in "grid.json".
  LocalNodes start_nodes(std::size_t count, const std::vector<std::string>& options = {}) const {
    return {count, options, home.path(), folder.path("grid.json")};
  }

  std::string read(std::string_view name) const { return read_file(folder.path(name)); }
  bool exists(std::string_view name) const;
  exnode::ExNode exnode(std::string_view name) const;
};

// The files of a depot's folder that hold blocks, by their hashes.
std::multimap<BlockHash, std::string> block_files(const std::string& folder);
void flip_a_byte(const std::string& path);

}  // namespace codims::testing
