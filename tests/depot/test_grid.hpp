#pragma once

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "engine/depot/depot.hpp"
#include "engine/depot/depot_client.hpp"
#include "engine/node/node.hpp"
#include "tests/support/test_files.hpp"
#include "tests/support/text.hpp"

namespace codims::testing {

// No test waits this out, so a loaded machine never makes a live node look dead.
inline constexpr std::chrono::milliseconds long_patience{120'000};

inline Bytes noise(std::size_t size, unsigned seed) {
  std::mt19937 random(seed);
  std::string pattern(std::min<std::size_t>(size, 4099), ' ');
  for (char& letter : pattern) letter = static_cast<char>(random());
  std::string bytes;
  while (bytes.size() < size) bytes += pattern;
  bytes.resize(size);
  return Bytes::from(std::move(bytes));
}

inline std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

// A user with a client and a data set.
struct User {
  explicit User(std::vector<NodeAddress> known = {}, const KeyPair& key = KeyPair::generate())
      : identity(key),
        client({.identity = key,
                .known = std::move(known),
                .warn = [this](const std::string& line) { warnings.push_back(line); },
                .patience = long_patience}) {}

  // The fault's message, or nothing.
  std::string try_put(const NodeAddress& depot, const Bytes& bytes, Keep keep = Keep::durable) {
    return outcome(keep, [&](BlockWriter& writer, const BlockWriter::Done& done) {
      writer.put(depot, hash_block(bytes.view), bytes, done);
    });
  }

  std::string try_copy(const NodeAddress& depot, const StoredBlock& block) {
    return outcome(Keep::durable, [&](BlockWriter& writer, const BlockWriter::Done& done) {
      writer.copy(depot, block, done);
    });
  }

  StoredBlock put(const std::vector<NodeAddress>& depots, const Bytes& bytes,
                  Keep keep = Keep::durable) {
    for (const NodeAddress& depot : depots) REQUIRE(try_put(depot, bytes, keep) == "");
    return {hash_block(bytes.view), bytes.size(), depots};
  }

  bool reads(const StoredBlock& block, const Bytes& bytes) {
    return client.read(set, {block})->next().value().view == bytes.view;
  }

  std::string read_failure(const StoredBlock& block) {
    return failure_of([&] { client.read(set, {block})->next(); });
  }

  BlockState state(const NodeAddress& depot, const StoredBlock& block,
                   CheckDepth depth = CheckDepth::content) {
    const std::vector<BlockQuestion> questions{{depot, {block.hash}}};
    return client.check(set, questions, depth).at(0).states.at(0);
  }

  std::string try_remove(const NodeAddress& depot) {
    const std::optional<DepotFault> fault = client.remove(set, {&depot, 1}).at(0);
    return fault ? fault->error.what() : "";
  }

  std::string outcome(Keep keep,
                      const std::function<void(BlockWriter&, const BlockWriter::Done&)>& action) {
    std::string message = "no callback";
    const std::unique_ptr<BlockWriter> writer = client.write(set, keep);
    action(*writer, [&](const std::optional<DepotFault>& fault) {
      message = fault ? fault->error.what() : "";
    });
    writer->finish();
    return message;
  }

  KeyPair identity;
  std::vector<std::string> warnings;
  DepotClient client;
  DataSetAccess set = client.new_data_set();
};

// Nodes in this process, with one member.
struct TestGrid {
  explicit TestGrid(std::size_t count, NodeOptions given = {}) : options(std::move(given)) {
    options.members = {owner.identity.public_key};
    options.patience = long_patience;
    nodes.resize(count);
    depots.resize(count);
    for (std::size_t i = 0; i < count; ++i) start(i);
  }

  std::string folder(std::size_t node) const { return scratch.path(fmt::format("node{}", node)); }

  void start(std::size_t node) {
    nodes[node].reset();
    options.folder = folder(node);
    nodes[node] = std::make_unique<Node>(options);
    nodes[node]->start();
    depots[node] = nodes[node]->address();
  }

  std::string file(std::size_t node, const StoredBlock& block, Keep keep = Keep::durable) const {
    return DepotFolder::open(folder(node)).block_path(owner.set, block.hash, keep);
  }

  void flip_a_byte(std::size_t node, const StoredBlock& block, Keep keep = Keep::durable) const {
    std::string bytes = read_file(file(node, block, keep));
    bytes.at(bytes.size() / 2) ^= 1;
    std::ofstream(file(node, block, keep), std::ios::binary) << bytes;
  }

  DepotUsage usage(std::size_t node) const { return nodes[node]->depot().usage(); }

  Scratch scratch;
  User owner;
  NodeOptions options;
  std::vector<std::unique_ptr<Node>> nodes;
  std::vector<NodeAddress> depots;
};

}  // namespace codims::testing
