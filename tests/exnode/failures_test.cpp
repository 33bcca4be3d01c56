#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>
#include <set>

#include "engine/grid/private_files.hpp"
#include "engine/remote/forecast.hpp"
#include "tests/exnode/fixtures.hpp"

namespace codims::testing {
namespace {

const std::vector<std::string> upload_to_grid = {"upload", "a.nrrd",    "--blocks", "40",
                                                 "--grid", "grid.json", "-o",       "a.xnd"};

std::string write_noise(const User& user, std::size_t layers = 64) {
  std::string values = random_bytes(256 * 256 * layers, 1);
  user.folder.write("a.nrrd", nrrd_text("uchar", {256, 256, layers}, values));
  return values;
}

bool downloads(const User& user, const std::string& values) {
  return user.ok({"download", "a.xnd", "-o", "-"}) == values;
}

TEST_SUITE_BEGIN("slow");

TEST_CASE("any two of three replicas may die, and after a repair two more") {
  const User user;
  const std::string values = write_noise(user);
  LocalNodes nodes = user.start_nodes(5);
  user.ok(upload_to_grid);
  user.ok({"verify", "a.xnd"});
  for (const exnode::Piece& piece : user.exnode("a.xnd").pieces) {
    CHECK(std::set(piece.depots.begin(), piece.depots.end()).size() == 3);
  }
  for (std::size_t first = 0; first < 5; ++first) {
    nodes.kill(first);
    for (std::size_t second = 0; second < first; ++second) {
      nodes.kill(second);
      CHECK((user.ok({"download", "a.xnd", "--grid", "grid.json", "-o", "-"}) == values));
      nodes.start(second);
    }
    nodes.start(first);
  }

  nodes.kill(0);
  nodes.kill(1);
  CHECK(mentions(user.fails({"verify", "a.xnd", "--grid", "grid.json"}), nodes.address(1)));
  user.ok({"repair", "a.xnd", "--grid", "grid.json"});
  user.ok({"verify", "a.xnd"});
  nodes.kill(2);
  nodes.kill(4);
  CHECK(downloads(user, values));

  // A repair that cannot finish forgets no depot that may come back.
  CHECK(mentions(user.fails({"repair", "a.xnd"}), "1 of 5 depots"));
  nodes.kill(3);
  CHECK(mentions(user.fails({"download", "a.xnd", "-o", "b.raw"}), nodes.address(3)));
  CHECK(!user.exists("b.raw"));
  nodes.start(4);
  CHECK((user.ok({"download", "a.xnd", "--grid", "grid.json", "-o", "-"}) == values));
}

TEST_CASE("two corrupt replicas are passed over, reported and replaced") {
  const User user;
  const std::string values = write_noise(user);
  const LocalNodes nodes = user.start_nodes(3);
  user.ok(upload_to_grid);
  const auto corrupt = [&](std::size_t node) {
    for (const exnode::Piece& piece : user.exnode("a.xnd").pieces) {
      flip_a_byte(block_files(nodes.folder(node)).find(piece.hash)->second);
    }
  };
  corrupt(0);
  corrupt(1);
  const Finished download = user.run({"download", "a.xnd", "-o", "-"});
  CHECK((download.out == values));
  CHECK(mentions(download.err, "warning"));
  CHECK(mentions(user.fails({"verify", "a.xnd"}),
                 "40 with fewer than 3 good replicas and 0 with none"));
  user.ok({"verify", "a.xnd", "--replicas", "1"});
  user.ok({"repair", "a.xnd"});
  corrupt(1);
  corrupt(2);
  CHECK(downloads(user, values));
}

TEST_CASE("a repair writes the depots' present addresses into the exNode") {
  const User user;
  const std::string values = write_noise(user);
  LocalNodes nodes = user.start_nodes(1);
  user.ok(upload_to_grid);
  nodes.start(0, {"--listen", "127.0.0.2"});
  user.fails({"verify", "a.xnd"});
  nodes.start(1);
  user.ok({"repair", "a.xnd", "--grid", "grid.json", "--replicas", "2"});
  CHECK(user.exnode("a.xnd").depots[0].address == nodes.address(0));
  nodes.kill(0);
  CHECK(downloads(user, values));
}

TEST_CASE("an upload goes round a depot that dies midway") {
  for (const char* replicas : {"1", "3"}) {
    const User user;
    const std::string values = write_noise(user, 512);
    LocalNodes nodes = user.start_nodes(5);
    std::vector<std::string> arguments = upload_to_grid;
    arguments.insert(arguments.end(), {"--replicas", replicas});
    Process upload(user.launch(arguments));
    REQUIRE(eventually([&] { return !block_files(nodes.folder(2)).empty(); }));
    nodes.kill(2);
    const Finished done = upload.wait();
    REQUIRE_MESSAGE(done.status == 0, done.err);
    // On a busy machine, the depot may have outlived the upload.
    if (!mentions(done.err, nodes.address(2))) continue;
    user.ok({"verify", "a.xnd"});
    CHECK(downloads(user, values));
  }
}

TEST_CASE("a full depot stops an upload, which loses nothing and resumes") {
  const User user;
  const std::string values = write_noise(user);
  LocalNodes nodes = user.start_nodes(2, {"--quota", "2M"});
  user.folder.write("small.bin", "stored earlier");
  user.ok({"upload", "small.bin", "--grid", "grid.json", "-o", "small.xnd"});
  const std::size_t earlier = block_files(nodes.folder(0)).size();
  CHECK(mentions(user.fails(upload_to_grid), "quota"));
  CHECK(!user.exists("a.xnd"));
  user.ok({"rm", "a.xnd"});
  CHECK(block_files(nodes.folder(0)).size() == earlier);
  user.ok({"verify", "small.xnd"});

  user.fails(upload_to_grid);
  nodes.start(0);
  nodes.start(1);
  // What was stored of the upload is used only where it is still good.
  const BlockHash small = user.exnode("small.xnd").pieces[0].hash;
  for (const std::size_t node : {0, 1}) {
    auto files = block_files(nodes.folder(node));
    files.erase(small);
    if (!files.empty()) flip_a_byte(files.begin()->second);
  }
  const Finished resumed = user.run(upload_to_grid);
  CHECK_MESSAGE(mentions(resumed.err, "resumed"), resumed.err);
  user.ok({"verify", "a.xnd"});
  CHECK(downloads(user, values));
}

TEST_CASE("freeing a failed upload spares the earlier exNode of its name") {
  const User user;
  write_noise(user);
  const LocalNodes nodes = user.start_nodes(1, {"--quota", "2M"});
  user.folder.write("small.bin", "stored earlier");
  user.ok({"upload", "small.bin", "--grid", "grid.json", "-o", "a.xnd"});
  CHECK(mentions(user.fails(upload_to_grid), "codims rm --unfinished"));
  user.ok({"rm", "--unfinished", "a.xnd"});
  CHECK(block_files(nodes.folder(0)).size() == 1);
  CHECK(mentions(user.fails({"rm", "--unfinished", "a.xnd"}), "no upload"));
  CHECK(downloads(user, "stored earlier"));
}

TEST_CASE("an upload starts anew after an rm that reached only some depots") {
  const User user;
  const std::string values = write_noise(user);
  LocalNodes nodes = user.start_nodes(2);
  nodes.start(1, {"--quota", "2M"});
  user.fails(upload_to_grid);
  nodes.kill(1);
  CHECK(mentions(user.fails({"rm", "--unfinished", "a.xnd"}), "still on 1 depot"));
  nodes.start(1);
  user.ok(upload_to_grid);
  user.ok({"verify", "a.xnd"});
  CHECK(downloads(user, values));
}

TEST_CASE("a depot that was three times as fast gets three times the blocks") {
  const User user;
  write_noise(user);
  const LocalNodes nodes = user.start_nodes(2);
  const GridFile grid = GridFile::read(nodes.grid_file());
  metadata::History history(nodes.home());
  jobs::record_standings(history, {{grid.nodes[0].key, 1}, {grid.nodes[1].key, 3}});
  std::vector<std::string> arguments = upload_to_grid;
  arguments.insert(arguments.end(), {"--replicas", "1"});
  user.ok(arguments);
  CHECK(block_files(nodes.folder(0)).size() == 30);
  CHECK(block_files(nodes.folder(1)).size() == 10);
}

TEST_CASE("rm with a grid also frees the replicas that an old copy of the exNode lacks") {
  const User user;
  write_noise(user);
  LocalNodes nodes = user.start_nodes(1);
  user.ok(upload_to_grid);
  user.folder.write("old.xnd", user.read("a.xnd"));
  nodes.start(1);
  user.ok({"repair", "a.xnd", "--grid", "grid.json", "--replicas", "2"});
  user.ok({"rm", "old.xnd", "--grid", "grid.json"});
  CHECK(block_files(nodes.folder(1)).empty());
}

// Two uploads would share a token, so that removing either data set destroyed both.
TEST_CASE("one command at a time changes an exNode") {
  const User user;
  user.folder.write("a.bin", "bytes");
  user.ok({"upload", "a.bin", "-o", "a.xnd"});
  {
    const std::filesystem::directory_iterator locks(user.home.path("locks"));
    const FileHandle lock = FileHandle::open(locks->path(), O_RDWR);
    REQUIRE(flock(lock.number(), LOCK_EX) == 0);
    CHECK(mentions(user.fails({"upload", "a.bin", "-o", "./a.xnd"}), "at work"));
    CHECK(mentions(user.fails({"repair", "a.xnd"}), "at work"));
    CHECK(mentions(user.fails({"rm", "a.xnd"}), "at work"));
    CHECK(downloads(user, "bytes"));
  }
  user.ok({"rm", "a.xnd"});
}

TEST_CASE("an exNode alone lets a stranger read, and do nothing else") {
  const User owner;
  const std::string values = write_noise(owner);
  const LocalNodes nodes = owner.start_nodes(3);
  owner.ok(upload_to_grid);
  owner.folder.write("secret.bin", "not shared");
  owner.ok({"upload", "secret.bin", "--grid", "grid.json", "-o", "secret.xnd"});

  const User stranger;
  stranger.folder.write("a.xnd", owner.read("a.xnd"));
  CHECK(downloads(stranger, values));
  stranger.ok({"verify", "a.xnd"});
  CHECK(std::filesystem::is_empty(stranger.home.path()));
  CHECK(stranger.ok({"info", "a.xnd"}) == owner.ok({"info", "a.nrrd"}));
  CHECK(mentions(stranger.fails({"rm", "a.xnd"}), "only the user who uploaded"));
  stranger.fails({"repair", "a.xnd"});

  stranger.folder.write("grid.json", owner.read("grid.json"));
  stranger.folder.write("b.bin", "unwelcome");
  CHECK(mentions(stranger.fails({"upload", "b.bin", "--grid", "grid.json", "-o", "b.xnd"}),
                 "member"));

  // The token of one data set does not open another, even with its hashes.
  std::string forged = owner.read("secret.xnd");
  const std::string token = owner.exnode("secret.xnd").access.token.hex();
  forged.replace(forged.find(token), token.size(), owner.exnode("a.xnd").access.token.hex());
  stranger.folder.write("forged.xnd", forged);
  stranger.fails({"download", "forged.xnd", "-o", "-"});
  owner.ok({"verify", "a.xnd"});
}

TEST_SUITE_END();

}  // namespace
}  // namespace codims::testing
