#include "engine/sharing/replicator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "scheduler/placement.hpp"

namespace codims::sharing {
namespace {

bool lists(const std::vector<DepotId>& depots, DepotId depot) {
  return std::find(depots.begin(), depots.end(), depot) != depots.end();
}

}  // namespace

Replicator::Replicator(ExNode& node, DepotClient& client, Runtime& runtime,
                       std::vector<DepotId> open, std::vector<double> weights)
    : node_(node),
      client_(client),
      runtime_(runtime),
      open_(std::move(open)),
      depots_(node.depots.size()),
      plans_(node.block_total()) {
  weights.resize(open_.size(), 1);
  for (std::size_t i = 0; i < open_.size(); ++i) depots_[open_[i]].weight = weights[i];
  for (const Replica& replica : listed_replicas(node_)) plan(replica.piece, replica.depot);
}

std::vector<DepotId>& Replicator::plan_for(std::size_t piece) {
  return plans_[node_.block_number(piece)];
}

void Replicator::plan(std::size_t piece, DepotId depot) {
  if (lists(plan_for(piece), depot)) return;
  plan_for(piece).push_back(depot);
  const exnode::Piece& own = node_.pieces[piece];
  depots_[depot].load += node_.holds_volume() ? node_.parts[own.part].size() : own.size;
}

void Replicator::plan_placement() {
  std::vector<double> weights;
  for (const DepotId depot : open_) weights.push_back(depots_[depot].weight);
  // Small data sets must not all begin on the same depots.
  std::uint64_t seed = 0;
  std::memcpy(&seed, hash_block(node_.access.token.hex()).bytes.data(), sizeof seed);
  const auto holders = scheduling::place_replicas(plans_.size(), node_.replicas, weights, seed);
  for (std::size_t piece = 0; piece < node_.pieces.size(); ++piece) {
    for (const auto position : holders[node_.block_number(piece)]) {
      plan(piece, open_[position]);
    }
  }
}

Audit Replicator::refresh(CheckDepth depth) {
  std::vector<DepotId> still_open = open_;
  std::erase_if(still_open, [&](DepotId depot) { return depots_[depot].weight == 0; });
  for (exnode::Piece& piece : node_.pieces) {
    std::erase_if(piece.depots, [&](DepotId depot) { return depots_[depot].dead; });
  }
  Audit found = audit(node_, client_, depth, listed_replicas(node_), still_open);
  for (DepotId depot = 0; depot < depots_.size(); ++depot) {
    if (const auto& fault = found.faults[depot]) close(depot, *fault);
  }
  for (const Replica& replica : found.replicas) {
    if (replica.state != BlockState::good) {
      std::erase(node_.pieces[replica.piece].depots, replica.depot);
    }
  }
  held_ = replica_count();
  return found;
}

void Replicator::restore(const std::function<void()>& send_missing) {
  int searches_left = 3;
  while (!complete()) {
    const std::size_t held_before = held_;
    const std::size_t open_before = open_count();
    writer_ = client_.write(node_.access);
    for (std::size_t piece = 0; piece < node_.pieces.size(); ++piece) replicate(piece);
    if (send_missing) send_missing();
    writer_->finish();
    // A depot may have died after it acknowledged its last piece, or have spoiled one.
    const bool search = std::exchange(sources_failed_, false) && searches_left-- > 0;
    refresh(search ? CheckDepth::content : CheckDepth::presence);
    if (!search && held_ <= held_before && open_count() == open_before) break;
  }
}

bool Replicator::find(std::size_t piece) {
  std::vector<Replica> hoped;
  for (const DepotId depot : plan_for(piece)) {
    if (!depots_[depot].dead) hoped.push_back({piece, depot});
  }
  const Audit found = audit(node_, client_, CheckDepth::content, std::move(hoped));
  std::vector<DepotId>& holders = node_.pieces[piece].depots;
  for (const Replica& replica : found.replicas) {
    if (const auto& fault = found.faults[replica.depot]) close(replica.depot, *fault);
    if (replica.state == BlockState::good) holders.push_back(replica.depot);
  }
  held_ += holders.size();
  report_progress();
  replicate(piece);
  return !holders.empty();
}

void Replicator::put(std::size_t piece, Bytes bytes) {
  if (open_count() < node_.replicas) throw shortfall();
  const DepotId depot = next_target(piece).value();
  writer_->put(node_.depots[depot], node_.pieces[piece].hash, std::move(bytes),
               [this, piece, depot](const auto& fault) { settle(piece, depot, fault); });
}

// One copy at a time, so that each has one more source than the one before.
void Replicator::replicate(std::size_t piece) {
  exnode::Piece& own = node_.pieces[piece];
  std::erase_if(own.depots, [&](DepotId depot) { return depots_[depot].dead; });
  if (own.depots.empty() || own.depots.size() >= node_.replicas) return;
  const std::optional<DepotId> target = next_target(piece);
  if (!target) return;
  writer_->copy(node_.depots[*target], node_.stored_block(own, node_.name),
                [this, piece, depot = *target](const auto& fault) {
                  bytes_copied_ += fault ? 0 : node_.pieces[piece].stored_size;
                  settle(piece, depot, fault);
                });
}

void Replicator::settle(std::size_t piece, DepotId depot, const std::optional<DepotFault>& fault) {
  if (!fault) {
    node_.pieces[piece].depots.push_back(depot);
    ++held_;
    report_progress();
  } else if (!fault->unreachable && fault->error.kind() == ErrorKind::data) {
    // The sources are to blame, and the end of the round shows which.
    sources_failed_ = true;
    last_fault_ = fault->error;
    return;
  } else {
    close(depot, *fault);
  }
  replicate(piece);
}

void Replicator::close(DepotId depot, const DepotFault& fault) {
  if (!depots_[depot].dead && (depots_[depot].weight > 0 || fault.unreachable)) {
    last_fault_ = fault.error;
    runtime_.warn(fault.error.what());
  }
  depots_[depot].weight = 0;
  depots_[depot].dead |= fault.unreachable;
}

std::optional<DepotId> Replicator::next_target(std::size_t piece) {
  const auto takes = [&](DepotId depot) {
    return depots_[depot].weight > 0 && !lists(node_.pieces[piece].depots, depot);
  };
  for (const DepotId depot : plan_for(piece)) {
    if (takes(depot)) return depot;
  }
  const auto burden = [&](DepotId depot) { return depots_[depot].load / depots_[depot].weight; };
  std::optional<DepotId> lightest;
  for (const DepotId depot : open_) {
    if (takes(depot) && (!lightest || burden(depot) < burden(*lightest))) lightest = depot;
  }
  if (lightest) plan(piece, *lightest);
  return lightest;
}

std::size_t Replicator::open_count() const {
  return std::count_if(depots_.begin(), depots_.end(),
                       [](const Depot& depot) { return depot.weight > 0; });
}

std::size_t Replicator::replica_count() const {
  std::size_t count = 0;
  for (const exnode::Piece& piece : node_.pieces) {
    count += std::min(piece.depots.size(), node_.replicas);
  }
  return count;
}

bool Replicator::complete() const {
  return replica_count() == node_.pieces.size() * node_.replicas;
}

void Replicator::report_progress() {
  runtime_.report_progress(
      std::min(1.0, static_cast<double>(held_) / (node_.pieces.size() * node_.replicas)));
}

Error Replicator::shortfall() const {
  const std::string lack =
      fmt::format("cannot make {} of each block, with {} of {} taking blocks",
                  counted(node_.replicas, "replica"), open_count(), counted(open_.size(), "depot"));
  if (!last_fault_) return {ErrorKind::resource, lack};
  return {ErrorKind::resource, lack + ": " + last_fault_->what(), last_fault_->hint()};
}

}  // namespace codims::sharing
