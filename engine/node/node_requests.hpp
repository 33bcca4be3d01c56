#pragma once

#include <span>

#include "engine/transport/caller.hpp"

// What members ask of a node itself.
namespace codims {

struct NodeStatus {
  std::string name;
  std::string host;
  std::string version;
  std::int64_t pid = 0;
  std::uint64_t stored_bytes = 0;
  std::uint64_t cached_bytes = 0;
  std::uint64_t quota = 0;       // 0 for none
  std::uint64_t free_bytes = 0;  // what still fits, within the quota and the disk

  std::string encode() const;
  static NodeStatus decode(std::string_view bytes);
};

struct NodeReport {
  std::optional<NodeStatus> status;
  std::optional<Error> error;  // if there is no status
  bool reached = false;        // so an error is the node's refusal
};

// Asks all at once, so it takes at most the caller's patience.
std::vector<NodeReport> ask_status(Caller& caller, std::span<const NodeAddress> nodes);

// These two throw an error that names the node. It ends a moment after it has agreed to stop.
void ask_to_stop(Caller& caller, const NodeAddress& node);
void add_members(Caller& caller, const NodeAddress& node, std::span<const PublicKey> members);

}  // namespace codims
