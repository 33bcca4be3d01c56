#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <codims/files.hpp>
#include <codims/memory.hpp>
#include <filesystem>

#include "engine/grid/private_files.hpp"
#include "engine/sharing/replicator.hpp"
#include "engine/sharing/sharing.hpp"
#include "wrappers/exnode/exnode_file.hpp"

namespace codims::sharing {
namespace {

// An exNode with its depots' present addresses.
struct Opened {
  Opened(const std::string& path, const std::string& grid, Runtime& runtime)
      : node(exnode::read_exnode(path)),
        grid_depots(grid_addresses(grid)),
        client(client_options(runtime, identity, grid_depots)) {
    for (NodeAddress& depot : node.depots) depot = client.locate(depot);
  }

  void ask_for(std::optional<std::size_t> replicas) {
    node.replicas = replicas.value_or(node.replicas);
    check_replica_count(node.replicas);
  }

  ExNode node;
  std::vector<NodeAddress> grid_depots;
  KeyPair identity = reader_identity();
  DepotClient client;
};

// The first few of many like faults say enough.
void warn_of_some(const std::vector<std::string>& faults, Runtime& runtime) {
  constexpr std::size_t most_shown = 20;
  for (std::size_t i = 0; i < std::min(faults.size(), most_shown); ++i) runtime.warn(faults[i]);
  if (faults.size() > most_shown) {
    runtime.warn(fmt::format("and {} more like \"{}\"", faults.size() - most_shown, faults.back()));
  }
}

// Warns of each bad replica, and of each block that has no good one.
void report_faults(const ExNode& node, const Audit& found, Runtime& runtime) {
  std::vector<std::string> bad;
  std::vector<std::vector<std::string_view>> tried(node.pieces.size());
  std::vector<bool> readable(node.pieces.size());
  for (const Replica& replica : found.replicas) {
    const std::string& address = node.depots[replica.depot].address;
    tried[replica.piece].push_back(address);
    if (replica.state == BlockState::good) {
      readable[replica.piece] = true;
    } else if (const auto& fault = found.faults[replica.depot]) {
      runtime.warn(fault->error.what());
    } else {
      bad.push_back(
          fmt::format("{} is {} on the depot {}", node.describe(node.pieces[replica.piece]),
                      replica.state == BlockState::corrupt ? "corrupt" : "missing", address));
    }
  }
  warn_of_some(bad, runtime);
  std::vector<std::string> lost;
  for (std::size_t piece = 0; piece < node.pieces.size(); ++piece) {
    if (readable[piece]) continue;
    lost.push_back(fmt::format("{} has no good replica; its depots are: {}",
                               node.describe(node.pieces[piece]), fmt::join(tried[piece], ", ")));
  }
  warn_of_some(lost, runtime);
}

// `good` has a count for each piece. A block is as good as its worst piece.
Outcome health(const ExNode& node, const std::vector<std::size_t>& good) {
  std::vector<std::size_t> worst(node.block_total(), SIZE_MAX);
  for (std::size_t piece = 0; piece < good.size(); ++piece) {
    std::size_t& least = worst[node.block_number(piece)];
    least = std::min(least, good[piece]);
  }
  const auto fewer_than = [&](std::size_t count) {
    return std::count_if(worst.begin(), worst.end(), [&](std::size_t own) { return own < count; });
  };
  const std::string blocks = counted(worst.size(), "block");
  const std::string wanted = counted(node.replicas, "good replica");
  if (fewer_than(node.replicas) == 0)
    return {true, fmt::format("{}, each with {}", blocks, wanted)};
  return {false, fmt::format("{}, {} with fewer than {} and {} with none", blocks,
                             fewer_than(node.replicas), wanted, fewer_than(1))};
}

// A depot that is down may come back, so it stays listed for a piece that still needs it.
void keep_hopes(ExNode& node, const Audit& found, const std::vector<std::size_t>& good) {
  for (const Replica& replica : found.replicas) {
    std::vector<DepotId>& depots = node.pieces[replica.piece].depots;
    const bool hopeful = found.faults[replica.depot] || replica.state == BlockState::good;
    if (good[replica.piece] < (hopeful ? node.replicas : 1) &&
        depots.size() < 2 * exnode::most_replicas &&
        std::count(depots.begin(), depots.end(), replica.depot) == 0) {
      depots.push_back(replica.depot);
    }
  }
}

}  // namespace

Outcome verify(const std::string& path, const std::string& grid,
               std::optional<std::size_t> replicas, Runtime& runtime) {
  Opened opened(path, grid, runtime);
  opened.ask_for(replicas);
  const ExNode& node = opened.node;
  const Audit found = audit(node, opened.client, CheckDepth::content, listed_replicas(node));
  report_faults(node, found, runtime);
  std::vector<std::size_t> good(node.pieces.size());
  for (const Replica& replica : found.replicas) {
    good[replica.piece] += replica.state == BlockState::good ? 1 : 0;
  }
  return health(node, good);
}

Outcome repair(const std::string& path, const std::string& grid,
               std::optional<std::size_t> replicas, Runtime& runtime) {
  Opened opened(path, grid, runtime);
  opened.ask_for(replicas);
  ExNode& node = opened.node;
  require_owner(node, opened.identity, path, "repair");
  const FileHandle lock = lock_exnode(path);
  // Laying out a copy refuses a count of replicas that no reader would accept.
  ExNode(node).lay_out(path);
  const bool gzipped = exnode::is_gzipped(InputFile::open(path).text());
  const std::vector<NodeAddress> open = grid.empty() ? node.depots : opened.grid_depots;
  std::vector<DepotId> open_ids = add_depots(node, open);
  const auto save = [&] {
    save_exnode(exnode::format_exnode(node, gzipped), path, Readers::as_before);
  };
  // If the repair is cut short, rm must still know every depot that it wrote to.
  save();

  Replicator replicator(node, opened.client, runtime, std::move(open_ids));
  const Audit found = replicator.refresh(CheckDepth::content);
  report_faults(node, found, runtime);
  replicator.restore();
  std::vector<std::size_t> good;
  for (const exnode::Piece& piece : node.pieces) good.push_back(piece.depots.size());
  if (std::any_of(good.begin(), good.end(),
                  [&](std::size_t count) { return count > 0 && count < node.replicas; })) {
    runtime.warn(replicator.shortfall().what());
  }
  keep_hopes(node, found, good);
  save();
  Outcome outcome = health(node, good);
  outcome.summary += "; copied " + format_bytes(replicator.bytes_copied());
  return outcome;
}

Outcome remove(const std::string& path, const std::string& grid, Removal which, Runtime& runtime) {
  const std::string note = unfinished_upload_path(path);
  const bool unfinished = which == Removal::unfinished || (!file_exists(path) && file_exists(note));
  if (unfinished && !file_exists(note)) {
    throw Error(ErrorKind::data, fmt::format("no upload to \"{}\" is unfinished", path));
  }
  Opened opened(unfinished ? note : path, grid, runtime);
  ExNode& node = opened.node;
  require_owner(node, opened.identity, path, "remove");
  const FileHandle lock = lock_exnode(path);
  // A repair through another copy of the exNode may have used depots that this one lacks.
  add_depots(node, opened.grid_depots);
  std::vector<bool> holds(node.depots.size(), unfinished);
  for (const Replica& replica : listed_replicas(node)) holds[replica.depot] = true;

  if (unfinished) {
    // A removed set takes no more blocks, so no upload may find its source named here and resume.
    node.name = "removed";
    save_private_file(note, exnode::format_exnode(node, false), IfPresent::replace);
  }

  const auto faults = opened.client.remove(node.access, node.depots);
  std::size_t left = 0;
  bool all_answered = true;
  for (std::size_t depot = 0; depot < faults.size(); ++depot) {
    if (!faults[depot]) continue;
    runtime.warn(faults[depot]->error.what());
    all_answered = false;
    left += holds[depot] ? 1 : 0;
  }
  if (left > 0) {
    return {false, fmt::format("\"{}\" is still on {}; run this again later", path,
                               counted(left, "depot"))};
  }
  if (unfinished) std::filesystem::remove(note);
  return {true, fmt::format("removed the blocks of {}\"{}\"{}",
                            unfinished ? "the unfinished upload to " : "", path,
                            all_answered ? "" : " from the depots that answered")};
}

}  // namespace codims::sharing
