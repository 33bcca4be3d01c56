#pragma once

#include <functional>

#include "engine/depot/block_state.hpp"
#include "engine/transport/message.hpp"

namespace codims {

class Depot;

inline constexpr std::size_t most_blocks_per_check = 1024;
inline constexpr std::size_t most_blocks_per_content_check = 8;

// The head of every request to a depot. Each kind reads the fields that it needs.
struct DepotRequest {
  DataSetAccess set;
  BlockHash hash = {};
  std::uint64_t size = 0;
  Keep keep = Keep::durable;
  CheckDepth depth = CheckDepth::presence;
  std::vector<BlockHash> blocks = {};      // to check
  std::vector<NodeAddress> replicas = {};  // to copy from

  Message message(Bytes body = {}) const;

  // Throws a data error if it is malformed.
  static DepotRequest decode(std::string_view head);

  // Throws unless the asker owns the set.
  void require_owner(const PublicKey& asker) const;
};

// Puts, gets, checks or removes, alike for a node's peer and for a process that opened the folder.
// `answer` runs once, now or later on another thread, unless this throws.
void serve_depot_request(Depot& depot, const PublicKey& asker, RequestKind kind,
                         const Message& message, const std::function<void(Reply)>& answer);

}  // namespace codims
