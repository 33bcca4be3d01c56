#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/grid/grid_file.hpp"
#include "engine/transport/endpoint.hpp"

namespace codims {

// Where ssh logs in: "[user@]host[:port]".
struct SshTarget {
  std::string user;
  Endpoint endpoint;

  static std::optional<SshTarget> parse(std::string_view text);
};

// What --ssh takes: targets with commas or blanks between them, or the path of a file of those.
// `#` starts a comment, and settings such as MPI's "slots=4" are passed over.
std::vector<std::string> read_hosts(const std::string& list_or_path);

// Whether the host has addresses, and all of them lead back to this machine only.
bool is_loopback(const std::string& host);

}  // namespace codims
