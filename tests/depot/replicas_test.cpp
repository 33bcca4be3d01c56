#include <atomic>
#include <codims/buffer.hpp>

#include "engine/node/node_blocks.hpp"
#include "tests/depot/test_grid.hpp"

namespace codims::testing {

TEST_CASE("blocks of every size come back in order, aligned, from several depots") {
  TestGrid grid(3);
  User& user = grid.owner;
  std::vector<Bytes> contents;
  std::vector<StoredBlock> blocks;
  const auto writer = user.client.write(user.set);
  std::size_t stored = 0;
  const auto count = [&](const std::optional<DepotFault>& fault) { stored += fault ? 0 : 1; };
  for (const std::size_t size : {0, 1, 122'879, 122'880, 122'881, 245'760, 5 << 20, 77}) {
    const Bytes bytes = contents.emplace_back(noise(size, 1));
    const StoredBlock first{hash_block(bytes.view), size, {grid.depots[0]}};
    blocks.push_back({first.hash, size, grid.depots});
    writer->put(grid.depots[0], first.hash, bytes, [&, first](const auto& fault) {
      count(fault);
      writer->copy(grid.depots[1], first, count);
      writer->copy(grid.depots[2], first, count);
    });
  }
  writer->finish();
  CHECK(stored == 3 * blocks.size());

  const auto stream = user.client.read(user.set, blocks);
  for (const Bytes& bytes : contents) {
    const Bytes read = stream->next().value();
    CHECK((read.view == bytes.view));
    CHECK(reinterpret_cast<std::uintptr_t>(read.view.data()) % 64 == 0);
  }
  CHECK_FALSE(stream->next());
  CHECK(user.warnings.empty());
  CHECK(grid.usage(2).stored_bytes == grid.usage(0).stored_bytes);
}

TEST_CASE("a block's name is its SHA-256") {
  // As `printf abc | sha256sum` gives it.
  CHECK(hash_block("abc").hex() ==
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST_CASE("a read goes round dead, missing and corrupt replicas, and names them if all are bad") {
  TestGrid grid(4);
  User& user = grid.owner;
  const Bytes bytes = noise(1000, 2);
  StoredBlock block = user.put(grid.depots, bytes);
  block.label = "block 7";
  grid.flip_a_byte(0, block);
  std::filesystem::remove(grid.file(1, block));
  grid.nodes[2].reset();
  CHECK(user.reads(block, bytes));
  CHECK(user.state(grid.depots[0], block) == BlockState::corrupt);
  CHECK(user.state(grid.depots[0], block, CheckDepth::presence) == BlockState::good);
  CHECK(user.state(grid.depots[1], block) == BlockState::missing);

  std::filesystem::resize_file(grid.file(3, block), 999);
  const std::string message = user.read_failure(block);
  CHECK(message.starts_with("block 7 has no good replica"));
  CHECK(mentions(message, grid.depots[0].address + ": it is corrupt"));
  CHECK(mentions(message, grid.depots[1].address + ": it is missing"));
  CHECK(mentions(message, grid.depots[2].address + ": the connection was refused"));
  CHECK(mentions(message, grid.depots[3].address + ": it is corrupt"));
  user.read_failure(block);
  CHECK(user.warnings.size() == 4);
}

TEST_CASE("whichever two of three replicas are damaged, every block is read") {
  TestGrid grid(3);
  User& user = grid.owner;
  std::mt19937 random(5);
  std::vector<StoredBlock> blocks;
  for (unsigned i = 0; i < 12; ++i) {
    const StoredBlock& block = blocks.emplace_back(user.put(grid.depots, noise(500 + i, i)));
    const std::size_t spared = random() % 3;
    grid.flip_a_byte((spared + 1) % 3, block);
    std::filesystem::remove(grid.file((spared + 2) % 3, block));
  }
  const auto stream = user.client.read(user.set, blocks);
  for (unsigned i = 0; i < 12; ++i) CHECK((stream->next().value().view == noise(500 + i, i).view));
}

TEST_CASE("a read does not wait for a depot that lives but never answers") {
  TestGrid grid(1);
  User& user = grid.owner;
  std::mutex mutex;
  std::vector<std::shared_ptr<ServedCall>> stuck;
  const KeyPair key = KeyPair::generate();
  Server slow({.identity = key, .patience = long_patience});
  slow.serve(RequestKind::block_get, Audience::anyone, [&](const auto& call) {
    const std::lock_guard lock(mutex);
    stuck.push_back(call);
  });
  slow.start();

  std::vector<StoredBlock> blocks;
  for (unsigned i = 0; i < 6; ++i) {
    blocks.push_back(user.put(grid.depots, noise(100, i)));
    blocks.back().replicas.push_back({key.public_key, fmt::format("127.0.0.1:{}", slow.port())});
  }
  const auto stream = user.client.read(user.set, blocks);
  for (unsigned i = 0; i < 6; ++i) CHECK((stream->next().value().view == noise(100, i).view));
  CHECK(user.warnings.empty());

  SUBCASE("and one that has no other replica can be cancelled") {
    int checks = 0;
    DepotClient impatient({.identity = key, .check_cancelled = [&] {
                             if (++checks > 2) throw Error(ErrorKind::cancelled, "cancelled");
                           }});
    blocks[0].replicas.erase(blocks[0].replicas.begin());
    CHECK(failure_of([&] { impatient.read(user.set, blocks)->next(); }) == "cancelled");
  }
}

TEST_CASE("a put or a copy replaces a corrupt replica, and a copy needs a good source") {
  TestGrid grid(3);
  User& user = grid.owner;
  const Bytes bytes = noise(3000, 3);
  const StoredBlock block = user.put(grid.depots, bytes);
  for (std::size_t node = 0; node < 3; ++node) grid.flip_a_byte(node, block);
  CHECK(mentions(user.try_copy(grid.depots[0], block), "has no good replica"));
  user.put({grid.depots[2]}, bytes);
  CHECK(user.try_copy(grid.depots[0], block) == "");
  CHECK(user.state(grid.depots[0], block) == BlockState::good);
  CHECK(user.try_copy(grid.depots[0], {block.hash, block.size, {}}) == "");
  CHECK(grid.usage(0).stored_bytes == 3000);
}

TEST_CASE("a fault says whether the depot was reached") {
  TestGrid grid(2);
  User& user = grid.owner;
  grid.nodes[1].reset();
  const std::vector<BlockQuestion> questions{{grid.depots[0], std::vector<BlockHash>(2500)},
                                             {grid.depots[1], {}},
                                             {{grid.depots[1].key, grid.depots[0].address}, {}},
                                             {{grid.depots[0].key, "ipc://x:1"}, {}}};
  const std::vector<BlockAnswer> answers =
      user.client.check(user.set, questions, CheckDepth::presence);
  CHECK(answers[0].states == std::vector(2500, BlockState::missing));
  for (std::size_t i = 1; i < 4; ++i) CHECK(answers[i].fault.value().unreachable);
  CHECK(mentions(answers[2].fault->error.what(), "not the node with that key"));

  const std::string wrong_hash = user.outcome(Keep::durable, [&](auto& writer, const auto& done) {
    writer.put(grid.depots[0], BlockHash{}, noise(10, 1), done);
  });
  CHECK(mentions(wrong_hash, "do not have the hash"));
  CHECK(mentions(user.read_failure({{}, std::uint64_t{1} << 60, grid.depots}), "than the limit"));
}

TEST_CASE("a node reads for its services from itself, or else from others into its cache") {
  TestGrid grid(2);
  User& user = grid.owner;
  const StoredBlock here = user.put({grid.depots[0]}, noise(100, 1));
  const StoredBlock there = user.put({grid.depots[1]}, noise(200, 2));
  const auto read_both = [&] {
    const auto stream = grid.nodes[0]->blocks().read(user.set, {here, there});
    CHECK((stream->next().value().view == noise(100, 1).view));
    CHECK((stream->next().value().view == noise(200, 2).view));
  };
  read_both();
  CHECK(grid.usage(0).cached_bytes == 200);
  CHECK(user.state(grid.depots[0], there) == BlockState::missing);
  grid.flip_a_byte(0, there, Keep::cache);
  read_both();
  grid.nodes[1].reset();
  read_both();

  const StoredBlock in_folder{hash_block("x"), 1, {{grid.depots[1].key, grid.folder(1)}}};
  CHECK(mentions(failure_of([&] { grid.nodes[0]->blocks().read(user.set, {in_folder})->next(); }),
                 "a node does not read folders"));
}

}  // namespace codims::testing
