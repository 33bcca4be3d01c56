#include <csignal>

#include "engine/node/members.hpp"
#include "engine/node/node_requests.hpp"
#include "tests/depot/test_grid.hpp"
#include "tests/support/process.hpp"

namespace codims::testing {
namespace {

NodeAddress address_in(const std::string& line) {
  return {PublicKey::parse(line.substr(0, 64)).value(), line.substr(65, line.size() - 66)};
}

NodeAddress await_address(Process& node) {
  REQUIRE(eventually([&] { return node.out().ends_with('\n') || !node.running(); }));
  REQUIRE_MESSAGE(node.running(), node.err());
  return address_in(node.out());
}

Launch node_launch(const Scratch& scratch, const User& member) {
  return {.arguments = {"node", "--dir", scratch.path("node"), "--members", "-"},
          .input = member.identity.public_key.hex()};
}

}  // namespace

TEST_CASE("codims node serves its user, and stops cleanly on SIGTERM") {
  const Scratch home;
  const std::map<std::string, std::string> environment{{"CODIMS_HOME", home.path()}};
  Process node(
      {.arguments = {"node", "--name", "n1", "--quota", "2M"}, .environment = environment});
  const NodeAddress address = await_address(node);
  CHECK(address.address.starts_with("127.0.0.1:"));
  CHECK(read_file(home.path("depot/address")) == node.out());

  User user({}, KeyPair::load(home.path("identity")).value());
  CHECK(run_process({.arguments = {"key"}, .environment = environment}).out ==
        user.identity.public_key.hex() + "\n");
  const NodeStatus status = ask_status(user.client.caller(), {&address, 1}).at(0).status.value();
  CHECK((status.name == "n1" && status.pid == node.pid() && status.quota == 2 << 20));

  node.signal(SIGTERM);
  CHECK(node.wait().status == 0);
  CHECK(read_file(home.path("depot/log")).ends_with(" stopped\n"));
}

TEST_CASE("a detached node outlives its command until a member stops it") {
  const Scratch scratch;
  User user;
  Launch launch = node_launch(scratch, user);
  launch.arguments.emplace_back("--detach");
  const NodeAddress address = address_in(run_process(launch).out);
  CHECK(user.try_put(address, noise(10, 1)) == "");
  const Finished second = run_process(launch);
  CHECK(second.status == 1);
  CHECK(mentions(second.err, "another node is running"));
  ask_to_stop(user.client.caller(), address);
  CHECK(eventually([&] { return read_file(scratch.path("node/log")).ends_with(" stopped\n"); }));
}

TEST_CASE("a node that is killed during an upload keeps every block that it acknowledged") {
  const Scratch scratch;
  User user;
  std::vector<StoredBlock> acknowledged;
  for (unsigned round = 0; round < 3; ++round) {
    Process node(node_launch(scratch, user));
    const NodeAddress address = await_address(node);
    for (StoredBlock block : acknowledged) {
      block.replicas = {address};
      CHECK(user.read_failure(block) == "no error");
    }
    const auto writer = user.client.write(user.set);
    const std::size_t fatal = acknowledged.size() + 1 + 5 * round;
    for (unsigned i = 0; i < 40; ++i) {
      const Bytes bytes = noise(200'000, 100 * round + i);
      const StoredBlock block{hash_block(bytes.view), bytes.size(), {}};
      writer->put(address, block.hash, bytes, [&, block](const std::optional<DepotFault>& fault) {
        if (!fault) acknowledged.push_back(block);
        if (!fault && acknowledged.size() == fatal) node.signal(SIGKILL);
      });
    }
    writer->finish();
    CHECK(node.wait().status == 128 + SIGKILL);
  }
}

TEST_CASE("a write that the disk refuses loses nothing and leaves nothing") {
  const Scratch scratch;
  User user;
  Launch launch = node_launch(scratch, user);
  launch.arguments.insert(launch.arguments.begin(), {"--fsize=100000", launch.program});
  launch.program = "prlimit";
  Process node(launch);
  const NodeAddress address = await_address(node);
  const StoredBlock block = user.put({address}, noise(90'000, 1));
  CHECK(mentions(user.try_put(address, noise(110'000, 2)), "File too large"));
  CHECK(user.reads(block, noise(90'000, 1)));
  CHECK(std::filesystem::is_empty(scratch.path("node/drafts")));
  CHECK(ask_status(user.client.caller(), {&address, 1}).at(0).status->stored_bytes == 90'000);
}

TEST_CASE("a wrong call of codims node makes no folder") {
  const Scratch scratch;
  const std::string secret = "codims secret key 1\n" + random_token().hex();
  for (const auto& [flag, value] : {std::pair{"--listen", "tcp://x:1"},
                                    {"--advertise", "host:80"},
                                    {"--quota", "lots"},
                                    {"--members", "-"}}) {
    const Finished run = run_codims({"node", "--dir", scratch.path("node"), flag, value}, secret);
    CHECK(run.status == 2);
    CHECK_FALSE(mentions(run.err, secret.substr(20)));
  }
  CHECK(std::filesystem::is_empty(scratch.path()));
}

TEST_CASE("a node does not let members' jobs read its key or its owner's") {
  const Scratch disk;
  const Scratch home;
  for (const std::string& allowed : {disk.path(), home.path(), std::string("/")}) {
    const Finished run =
        run_process({.arguments = {"node", "--dir", disk.path("node"), "--allow", allowed},
                     .environment = {{"CODIMS_HOME", home.path()}}});
    CHECK(run.status == 2);
    CHECK(mentions(run.err, "would show members the secret key"));
  }
}

TEST_CASE("a list of members is read as people save it") {
  const Scratch scratch;
  const std::vector keys{KeyPair::generate().public_key, KeyPair::generate().public_key};
  const std::string text =
      fmt::format("# lab\r\n {} # first\r\n\r\n{}", keys[0].hex(), keys[1].hex());
  std::string wide = "\xFF\xFE";
  for (const char letter : text) wide += {letter, '\0'};
  for (const std::string& saved : {text, "\xEF\xBB\xBF" + text, wide}) {
    const std::string path = scratch.write("members", saved);
    CHECK((read_member_keys(path) == keys));
    const PublicKey newcomer = KeyPair::generate().public_key;
    Members(scratch.path()).add({&newcomer, 1});
    CHECK((read_member_keys(path) == std::vector{keys[0], keys[1], newcomer}));
  }
  const std::string path = scratch.write("members", text + "\r\nabc");
  CHECK(failure_of([&] { read_member_keys(path); }).starts_with("line 5 of"));
}

}  // namespace codims::testing
