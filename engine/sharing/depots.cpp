#include "engine/sharing/depots.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <codims/files.hpp>
#include <filesystem>
#include <map>

#include "engine/grid/grid_file.hpp"
#include "engine/grid/output_lock.hpp"
#include "wrappers/exnode/exnode_file.hpp"

namespace codims::sharing {

std::vector<NodeAddress> grid_addresses(const std::string& grid_path) {
  return grid_path.empty() ? std::vector<NodeAddress>() : GridFile::read(grid_path).addresses();
}

DepotClientOptions client_options(Runtime& runtime, const KeyPair& identity,
                                  std::vector<NodeAddress> known) {
  return {identity, std::move(known), [&runtime] { runtime.check_cancelled(); },
          [&runtime](const std::string& message) { runtime.warn(message); }};
}

std::vector<DepotId> add_depots(ExNode& node, std::span<const NodeAddress> depots) {
  std::map<PublicKey, DepotId> known;
  for (DepotId id = 0; id < node.depots.size(); ++id) known[node.depots[id].key] = id;
  std::vector<DepotId> ids;
  for (const NodeAddress& depot : depots) {
    ids.push_back(known.emplace(depot.key, node.depots.size()).first->second);
    node.depots.resize(known.size());
    node.depots[ids.back()] = depot;
  }
  return ids;
}

std::vector<Replica> listed_replicas(const ExNode& node) {
  std::vector<Replica> replicas;
  for (std::size_t piece = 0; piece < node.pieces.size(); ++piece) {
    for (const DepotId depot : node.pieces[piece].depots) replicas.push_back({piece, depot});
  }
  return replicas;
}

Audit audit(const ExNode& node, DepotClient& client, CheckDepth depth,
            std::vector<Replica> replicas, std::span<const DepotId> also) {
  std::map<DepotId, std::vector<Replica*>> asked;
  for (const DepotId depot : also) asked[depot];
  for (Replica& replica : replicas) asked[replica.depot].push_back(&replica);
  std::vector<BlockQuestion> questions;
  for (const auto& [depot, own] : asked) {
    questions.push_back({node.depots[depot]});
    for (const Replica* replica : own) {
      questions.back().blocks.push_back(node.pieces[replica->piece].hash);
    }
  }
  const std::vector<BlockAnswer> answers = client.check(node.access, questions, depth);
  std::vector<std::optional<DepotFault>> faults(node.depots.size());
  auto answer = answers.begin();
  for (const auto& [depot, own] : asked) {
    faults[depot] = answer->fault;
    for (std::size_t i = 0; i < own.size() && !answer->fault; ++i) {
      own[i]->state = answer->states[i];
    }
    ++answer;
  }
  return {std::move(replicas), std::move(faults)};
}

void require_owner(const ExNode& node, const KeyPair& identity, const std::string& path,
                   std::string_view verb) {
  if (node.access.owner == identity.public_key) return;
  throw Error(ErrorKind::data,
              fmt::format("only the user who uploaded \"{}\" can {} it", path, verb),
              "an exNode lets others read; the owner's key is in the owner's $CODIMS_HOME");
}

void check_replica_count(std::size_t replicas) {
  if (replicas >= 1 && replicas <= exnode::most_replicas) return;
  throw Error(ErrorKind::usage,
              fmt::format("a block can have from 1 to {} replicas", exnode::most_replicas));
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

FileHandle lock_exnode(const std::string& path) {
  return lock_output(path, [&] {
    throw Error(ErrorKind::resource,
                fmt::format("another upload, repair or rm is at work on \"{}\"", path),
                "wait for it to end, or stop it");
  });
}

void save_exnode(std::string_view bytes, const std::string& path, Readers readers,
                 const std::function<void()>& before_it_appears) {
  OutputFile file(path);
  const std::filesystem::path draft = file.draft_path();
  if (!draft.empty() && readers == Readers::owner) fchmod(file.descriptor(), S_IRUSR | S_IWUSR);
  file.write(bytes);
  // Without this file, the blocks are lost.
  if (!draft.empty() && fsync(file.descriptor()) != 0) throw_file_error("write", path);
  if (before_it_appears) before_it_appears();
  file.commit();
  if (!draft.empty()) sync_folder(std::filesystem::absolute(draft).parent_path());
}

std::string unfinished_upload_path(const std::string& output) {
  return fmt::format("{}/uploads/{}.xnd", codims_home(), path_digest(output));
}

}  // namespace codims::sharing
