#include <sys/stat.h>

#include "engine/depot/depot_requests.hpp"
#include "engine/node/node_blocks.hpp"
#include "engine/node/node_requests.hpp"
#include "tests/depot/test_grid.hpp"

namespace codims::testing {

TEST_CASE("a node calls for a guest only the depots that a member has named") {
  TestGrid grid(3);
  const StoredBlock block = grid.owner.put({grid.depots[1]}, noise(100, 1));
  REQUIRE(grid.owner.try_copy(grid.depots[0], block) == "");
  std::vector<NodeAddress> named{grid.depots[2], {grid.depots[1].key, grid.depots[2].address}};
  grid.nodes[0]->blocks().keep_vouched(named);
  REQUIRE(named.size() == 1);
  CHECK(named[0].address == grid.depots[1].address);
}

TEST_CASE("a guest with the token reads that data set, and can do nothing else") {
  TestGrid grid(1);
  const NodeAddress& depot = grid.depots[0];
  const StoredBlock shared = grid.owner.put(grid.depots, noise(100, 1));
  User other_set({}, grid.owner.identity);
  const StoredBlock secret = other_set.put(grid.depots, noise(100, 2));

  User guest;
  CHECK(mentions(guest.try_put(depot, noise(5, 3)), "not a member"));
  CHECK(mentions(guest.read_failure(shared), "it is missing"));
  guest.set = grid.owner.set;
  CHECK(guest.reads(shared, noise(100, 1)));
  CHECK(mentions(guest.read_failure(secret), "it is missing"));
  CHECK(guest.state(depot, secret, CheckDepth::readable) == BlockState::missing);
  CHECK(mentions(guest.try_put(depot, noise(5, 3)), "not a member"));
  CHECK(mentions(guest.try_put(depot, noise(5, 3), Keep::cache), "not a member"));
  CHECK(mentions(guest.try_copy(depot, shared), "not a member"));
  CHECK(mentions(guest.try_remove(depot), "not a member"));

  Caller& caller = guest.client.caller();
  const NodeReport report = ask_status(caller, grid.depots).at(0);
  CHECK((report.reached && !report.status));
  const std::array key{guest.identity.public_key};
  CHECK(mentions(failure_of([&] { ask_to_stop(caller, depot); }), "not a member"));
  CHECK(mentions(failure_of([&] { add_members(caller, depot, key); }), "not a member"));

  SUBCASE("and as a member it still cannot change the set") {
    add_members(grid.owner.client.caller(), depot, key);
    CHECK(ask_status(caller, grid.depots).at(0).status.value().stored_bytes == 200);
    CHECK(mentions(guest.try_put(depot, noise(5, 3)), "only the key that uploaded"));
    CHECK(mentions(guest.try_copy(depot, shared), "only the key that uploaded"));
    CHECK(mentions(guest.try_remove(depot), "only the key that uploaded"));
    guest.set.owner = guest.identity.public_key;
    CHECK(guest.try_remove(depot) == "");
  }
  CHECK(grid.owner.reads(shared, noise(100, 1)));
}

TEST_CASE("no token is in a node's files, their names, or an error") {
  TestGrid grid(2, {.quota = 150});
  User& user = grid.owner;
  const StoredBlock block = user.put({grid.depots[0]}, noise(100, 1));
  std::string seen = user.try_put(grid.depots[0], noise(100, 2));
  grid.flip_a_byte(0, block);
  seen += user.try_copy(grid.depots[1], block) + user.read_failure(block);
  user.try_remove(grid.depots[1]);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(grid.scratch.path())) {
    seen += entry.path().string() + (entry.is_regular_file() ? read_file(entry.path()) : "");
    const auto others = std::filesystem::perms::group_all | std::filesystem::perms::others_all;
    CHECK(((entry.status().permissions() & others) == std::filesystem::perms::none));
  }
  CHECK(mentions(seen, "removed the data set"));
  CHECK_FALSE(mentions(seen, user.set.token.hex()));
  CHECK_FALSE(mentions(seen, to_hex(user.identity.secret)));
}

TEST_CASE("an address that is a folder leads to nothing but that depot's blocks") {
  const Scratch scratch;
  User user;
  const std::string private_file = scratch.write("private", "private");
  const Bytes bytes = Bytes::from("private");
  const auto block_at = [&](const NodeAddress& depot) {
    return StoredBlock{hash_block(bytes.view), bytes.size(), {depot}};
  };
  for (const std::string& path : {scratch.path(), scratch.path("new"), private_file}) {
    CHECK(mentions(user.read_failure(block_at({{}, path})), "there is no depot"));
    CHECK(mentions(user.try_put({{}, path}, bytes), "there is no depot"));
    CHECK(mentions(user.try_remove({{}, path}), "there is no depot"));
  }
  CHECK(std::distance(std::filesystem::directory_iterator(scratch.path()), {}) == 1);

  const DepotFolder folder = DepotFolder::create(scratch.path("depot"));
  const NodeAddress depot{folder.identity().public_key, folder.path()};
  CHECK(mentions(user.try_put({{}, folder.path()}, bytes), "another key"));
  const std::string path =
      folder.block_path(user.set, user.put({depot}, bytes).hash, Keep::durable);
  std::filesystem::remove(path);
  std::filesystem::create_symlink(private_file, path);
  CHECK(mentions(user.read_failure(block_at(depot)), "it is missing"));
  std::filesystem::remove(path);
  REQUIRE(mkfifo(path.c_str(), 0600) == 0);
  CHECK(mentions(user.read_failure(block_at(depot)), "it is missing"));

  User stranger;
  user.set = stranger.set;
  CHECK(mentions(user.try_put(depot, bytes), "only the key that uploaded"));
  CHECK(mentions(user.try_remove(depot), "only the key that uploaded"));
}

TEST_CASE("damaged requests are refused and the node lives on") {
  TestGrid grid(1);
  const StoredBlock block = grid.owner.put(grid.depots, noise(100, 1));
  const DepotRequest sound{grid.owner.set, block.hash,          block.size,
                           Keep::durable,  CheckDepth::content, {block.hash, block.hash}};
  std::mt19937 random(11);
  for (const RequestKind kind : {RequestKind::block_put, RequestKind::block_get,
                                 RequestKind::block_check, RequestKind::block_copy}) {
    for (int round = 0; round < 30; ++round) {
      Message request = sound.message();
      Caller& caller = grid.owner.client.caller();
      request.head[random() % request.head.size()] = static_cast<char>(random());
      CHECK(caller.ask(grid.depots[0], kind, request).outcome <= Reply::Outcome::failed);
      request.head.resize(random() % 100);
      CHECK(caller.ask(grid.depots[0], kind, request).outcome == Reply::Outcome::failed);
    }
  }
  CHECK(grid.owner.reads(block, noise(100, 1)));
}

}  // namespace codims::testing
