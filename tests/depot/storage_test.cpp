#include <fcntl.h>
#include <sys/file.h>

#include "engine/grid/private_files.hpp"
#include "tests/depot/test_grid.hpp"

namespace codims::testing {

TEST_CASE("a restarted node has its key, its members and its blocks") {
  TestGrid grid(1);
  const NodeAddress before = grid.depots[0];
  const StoredBlock block = grid.owner.put(grid.depots, noise(5000, 1));
  grid.owner.put(grid.depots, noise(70, 2), Keep::cache);
  grid.options.members.clear();
  grid.start(0);
  CHECK((grid.depots[0].key == before.key));
  CHECK(grid.usage(0).stored_bytes == 5000);
  CHECK(grid.usage(0).cached_bytes == 70);

  User again(grid.depots, grid.owner.identity);
  again.set = grid.owner.set;
  CHECK(again.reads({block.hash, block.size, {{before.key, "127.0.0.1:1"}}}, noise(5000, 1)));
  CHECK(again.try_put(grid.depots[0], noise(1, 1)) == "");
  CHECK(mentions(failure_of([&] { const Node second(grid.options); }), "another node is running"));
}

TEST_CASE("removing a data set leaves another with equal blocks") {
  TestGrid grid(1);
  User twin({}, grid.owner.identity);
  const Bytes bytes = noise(4000, 1);
  const StoredBlock block = grid.owner.put(grid.depots, bytes);
  grid.owner.put(grid.depots, noise(9, 2), Keep::cache);
  twin.put(grid.depots, bytes);
  CHECK(grid.nodes[0]->depot().holds(grid.owner.set));
  CHECK(grid.owner.try_remove(grid.depots[0]) == "");
  CHECK(grid.owner.try_remove(grid.depots[0]) == "");
  CHECK_FALSE(grid.nodes[0]->depot().holds(grid.owner.set));
  CHECK(mentions(grid.owner.read_failure(block), "it is missing"));
  CHECK(twin.reads(block, bytes));
  CHECK(grid.usage(0).stored_bytes == 4000);
  CHECK(grid.usage(0).cached_bytes == 0);
}

TEST_CASE("a full quota gives up the cache, then refuses, and loses nothing") {
  TestGrid grid(1, {.quota = 10'000});
  User& user = grid.owner;
  const StoredBlock cached = user.put(grid.depots, noise(4000, 1), Keep::cache);
  const StoredBlock first = user.put(grid.depots, noise(5000, 2));
  CHECK(mentions(user.try_put(grid.depots[0], noise(5001, 3)), "quota"));
  CHECK(user.reads(cached, noise(4000, 1)));
  user.put(grid.depots, noise(5000, 3));
  CHECK(user.state(grid.depots[0], cached, CheckDepth::readable) == BlockState::missing);
  CHECK(mentions(user.try_put(grid.depots[0], noise(1, 4)), "quota"));
  CHECK(grid.usage(0).free_bytes == 0);

  grid.flip_a_byte(0, first);
  user.put(grid.depots, noise(5000, 2));
  CHECK(user.reads(first, noise(5000, 2)));
  CHECK(std::filesystem::is_empty(grid.folder(0) + "/drafts"));
  CHECK(user.try_remove(grid.depots[0]) == "");
  User({}, user.identity).put(grid.depots, noise(10'000, 5));
}

TEST_CASE("puts that are on their way when their set is removed leave nothing behind") {
  TestGrid grid(1);
  const auto writer = grid.owner.client.write(grid.owner.set);
  for (unsigned i = 0; i < 30; ++i) {
    const Bytes bytes = noise(300'000, i);
    writer->put(grid.depots[0], hash_block(bytes.view), bytes, {});
  }
  grid.nodes[0]->depot().remove(grid.owner.set);
  writer->finish();
  CHECK(mentions(grid.owner.try_put(grid.depots[0], noise(9, 1), Keep::cache), "has been removed"));
  CHECK_FALSE(grid.nodes[0]->depot().holds(grid.owner.set));
  CHECK(grid.usage(0).stored_bytes + grid.usage(0).cached_bytes == 0);
}

TEST_CASE("puts that race for the last of a quota do not pass it") {
  TestGrid grid(1, {.quota = 10'000});
  const auto writer = grid.owner.client.write(grid.owner.set);
  int stored = 0;
  for (unsigned i = 0; i < 40; ++i) {
    const Bytes bytes = noise(1000, i);
    writer->put(grid.depots[0], hash_block(bytes.view), bytes,
                [&](const std::optional<DepotFault>& fault) { stored += fault ? 0 : 1; });
  }
  writer->finish();
  CHECK(stored == 10);
  CHECK(grid.usage(0).stored_bytes == 10'000);
}

TEST_CASE("the cache keeps what was used last, and a later run finds what an earlier shipped") {
  TestGrid grid(1, {.cache_quota = 2500});
  User& user = grid.owner;
  user.set = user.client.shipping_set();
  const StoredBlock first = user.put(grid.depots, noise(1000, 1), Keep::cache);
  const StoredBlock second = user.put(grid.depots, noise(1000, 2), Keep::cache);
  CHECK(user.reads(first, noise(1000, 1)));
  user.put(grid.depots, noise(1000, 3), Keep::cache);
  CHECK(mentions(user.try_put(grid.depots[0], noise(2501, 4), Keep::cache), "does not fit"));

  User later({}, user.identity);
  later.set = later.client.shipping_set();
  CHECK(later.state(grid.depots[0], first, CheckDepth::readable) == BlockState::good);
  CHECK(later.state(grid.depots[0], first, CheckDepth::presence) == BlockState::missing);
  CHECK(later.state(grid.depots[0], second, CheckDepth::readable) == BlockState::missing);
  CHECK_FALSE(grid.nodes[0]->depot().holds(user.set));
}

TEST_CASE("a folder is a depot without a node, and blocks are copied to and from it") {
  TestGrid grid(1);
  User& user = grid.owner;
  const DepotFolder made = DepotFolder::create(grid.scratch.path("embedded"));
  const NodeAddress folder{made.identity().public_key, made.path()};
  const StoredBlock local = user.put({folder}, noise(300, 1));
  const StoredBlock remote = user.put(grid.depots, noise(400, 2));
  CHECK(user.try_copy(grid.depots[0], local) == "");
  CHECK(user.try_copy(folder, remote) == "");
  CHECK(user.state(grid.depots[0], local) == BlockState::good);
  CHECK(user.reads({remote.hash, remote.size, {folder}}, noise(400, 2)));

  Node served({.folder = made.path()});
  served.start();
  CHECK((served.address().key == folder.key));
  CHECK(user.reads({local.hash, local.size, {served.address()}}, noise(300, 1)));
  CHECK(user.try_remove(folder) == "");
  CHECK(user.state(folder, local) == BlockState::missing);
}

TEST_CASE("a depot does not take over other files, or read another version") {
  const Scratch scratch;
  scratch.write("key", "the door's");
  CHECK(mentions(failure_of([&] { DepotFolder::create(scratch.path()); }), "is not a depot"));
  CHECK(read_file(scratch.path("key")) == "the door's");
  scratch.write("format", "codims depot 2\n");
  CHECK(mentions(failure_of([&] { DepotFolder::create(scratch.path()); }), "has version 2"));
}

TEST_CASE("drafts that a crash left are cleared away, but not another process's") {
  TestGrid grid(1);
  const std::string left = grid.scratch.write("node0/drafts/" + random_token().hex(), "half");
  const std::string busy = grid.scratch.write("node0/drafts/" + random_token().hex(), "half");
  const FileHandle writer = FileHandle::open(busy, O_WRONLY);
  REQUIRE(flock(writer.number(), LOCK_EX) == 0);
  grid.start(0);
  CHECK_FALSE(file_exists(left));
  CHECK(file_exists(busy));
}

}  // namespace codims::testing
