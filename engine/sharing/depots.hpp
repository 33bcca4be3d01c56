#pragma once

#include <codims/runtime.hpp>
#include <span>
#include <string>
#include <vector>

#include "engine/depot/depot_client.hpp"
#include "engine/grid/private_files.hpp"
#include "wrappers/exnode/exnode.hpp"

// What upload, verify, repair and rm all do with depots and exNode files.
namespace codims::sharing {

using exnode::DepotId;
using exnode::ExNode;

// None for an empty path.
std::vector<NodeAddress> grid_addresses(const std::string& grid_path);

// Of a client that the runtime can cancel, and that warns through it.
DepotClientOptions client_options(Runtime& runtime, const KeyPair& identity,
                                  std::vector<NodeAddress> known);

// Gives the exNode these depots, at these addresses, and returns their numbers.
std::vector<DepotId> add_depots(ExNode& node, std::span<const NodeAddress> depots);

struct Replica {
  std::size_t piece;
  DepotId depot;
  BlockState state = BlockState::missing;  // also if the depot gave no answer
};

struct Audit {
  std::vector<Replica> replicas;
  std::vector<std::optional<DepotFault>> faults;  // for each depot of the exNode
};

std::vector<Replica> listed_replicas(const ExNode& node);

// Asks for the state of the replicas, and whether the depots `also` are there.
Audit audit(const ExNode& node, DepotClient& client, CheckDepth depth,
            std::vector<Replica> replicas, std::span<const DepotId> also = {});

void require_owner(const ExNode& node, const KeyPair& identity, const std::string& path,
                   std::string_view verb);

// Throws a usage error unless it is from 1 to exnode::most_replicas.
void check_replica_count(std::size_t replicas);

// As in "1 block" and "2 blocks".
std::string counted(std::size_t count, std::string_view noun);

// For a command that changes the exNode or its blocks. Throws if another is at work on that path.
FileHandle lock_exnode(const std::string& path);

// Whoever can read an exNode can read its data.
enum class Readers : bool { owner, as_before };

// `before_it_appears` runs once the bytes are on the disk.
void save_exnode(std::string_view bytes, const std::string& path, Readers readers,
                 const std::function<void()>& before_it_appears = {});

// Until an upload to `output` has finished, an exNode with no content stands here. It holds the
// token, by which the upload resumes or is removed.
std::string unfinished_upload_path(const std::string& output);

}  // namespace codims::sharing
