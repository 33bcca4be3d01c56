#include <doctest/doctest.h>
#include <fmt/core.h>

#include <csignal>
#include <filesystem>

#include "engine/grid/private_files.hpp"
#include "engine/launch/shell.hpp"
#include "tests/launch/test_grid.hpp"

namespace codims::testing {
namespace {

// A stand-in for codims that first runs some lines, in which $5 is the node's name.
std::string program_with(const TestGrid& grid, const std::string& lines) {
  return write_script(grid.scratch, "program",
                      fmt::format("{}\nexec {} \"$@\"", lines, shell_word(codims_path())));
}

std::string command_line_of(const ShownNode& node) {
  std::string text = read_file(fmt::format("/proc/{}/cmdline", node.pid));
  std::replace(text.begin(), text.end(), '\0', ' ');
  return text;
}

TEST_CASE("a local grid goes down and comes back as the same depots") {
  const TestGrid grid;
  grid.must({"up", "--local", "3", "--dir", awkward_name, "--quota", "20M"});
  const std::vector<ShownNode> first = grid.status();
  const std::string file = read_file(grid.path());
  REQUIRE(grid.states() == "up up up");
  CHECK(grid.processes().size() == 3);
  CHECK(first[0].address.starts_with("127.0.0.1:"));
  CHECK(grid.file().nodes[0].launch.at("folder").starts_with(grid.scratch.path(awkward_name)));
  CHECK(!mentions(command_line_of(first[0]), grid.file().members.begin()->hex()));

  kill_node(first[1]);
  CHECK(grid.states() == "up down up");
  grid.must({"up", "--local", "3"});
  const std::vector<ShownNode> second = grid.status();
  CHECK(grid.states() == "up up up");
  CHECK(second[0].pid == first[0].pid);
  CHECK(mentions(command_line_of(second[1]), "--quota 20M"));

  grid.must({"down"});
  CHECK(grid.processes().empty());
  CHECK(grid.states() == "down down down");
  grid.must({"down"});
  grid.must({"up"});
  CHECK(grid.states() == "up up up");
  CHECK(read_file(grid.path()) == file);
}

TEST_CASE("nodes are added and removed") {
  const TestGrid grid;
  grid.scratch.write("grid.json", "");
  grid.must({"up", "--local", "1", "--quota", "20M"});
  grid.must({"add", "--local", "1"});
  CHECK(mentions(command_line_of(grid.status().at(1)), "--quota 20M"));

  Launch by_hand = grid.command({});
  by_hand.arguments = {"node", "--dir", grid.scratch.path("own"), "--name", "node1"};
  Process node(by_hand);
  REQUIRE(eventually([&] { return node.out().ends_with('\n'); }));
  grid.must({"add", "--node", node.out()});
  CHECK(grid.status().at(2).name == "node1-2");

  const std::string folder = grid.file().nodes[0].launch.at("folder");
  grid.must({"remove", "node1"});
  CHECK(grid.states() == "up up");
  CHECK(grid.processes().size() == 2);
  CHECK(file_exists(folder));
  grid.must({"down"});
  CHECK(node.wait().status == 0);
  CHECK(mentions(grid.run({"up"}).err, "node1-2: it was started by hand"));
  CHECK(grid.states() == "up down");
}

TEST_CASE("only an admitted member can use or stop a grid") {
  const TestGrid grid;
  grid.must({"up", "--local", "2"});
  const std::string guest = grid.scratch.path("guest");
  const std::string key =
      run_process({.arguments = {"key"}, .environment = {{"CODIMS_HOME", guest}}}).out;
  CHECK(mentions(grid.run_as(guest, {"status"}).out, "refused"));
  CHECK(grid.run_as(guest, {"down"}).status == 1);
  CHECK(grid.run_as(guest, {"admit", key}).status == 1);
  CHECK(grid.states() == "up up");

  kill_node(grid.status()[1]);
  grid.must({"admit", key});
  grid.must({"up"});
  grid.must({"add", "--local", "1"});
  const std::string seen = grid.run_as(guest, {"status"}).out;
  CHECK(mentions(seen, "node3"));
  CHECK(!mentions(seen, "refused"));
}

TEST_CASE("a start that partly fails names the node, and records the others") {
  const TestGrid grid;
  const std::string program = program_with(
      grid, "[ $5 = node2 ] && [ ! -e mended ] && { echo 'error: no disk' >&2; exit 1; }");
  const Finished failed = grid.run({"up", "--local", "3", "--program", program});
  CHECK(failed.status == 1);
  CHECK(mentions(failed.err, "1 of 3 nodes did not start\n  node2: no disk\n"));
  CHECK(grid.states() == "up up");
  CHECK(grid.processes().size() == 2);
  grid.scratch.write("mended", "");
  grid.must({"up", "--local", "3"});
  CHECK(grid.states() == "up up up");
}

TEST_CASE("a node that runs but does not report is stopped again") {
  const TestGrid grid;
  const Finished failed =
      grid.run({"up", "--local", "1", "--program", program_with(grid, "exec >/dev/null")});
  CHECK(mentions(failed.err, "node1: the program did not say where it listens"));
  CHECK(grid.processes().empty());
  CHECK(!file_exists(grid.path()));
}

TEST_CASE("down finds the nodes of a launcher that was killed") {
  const TestGrid grid;
  const std::string kills_launcher = shell_word(codims_path()) + " \"$@\"; kill -KILL $PPID; exit";
  CHECK(grid.run({"up", "--local", "1", "--program", program_with(grid, kills_launcher)}).status ==
        128 + SIGKILL);
  CHECK(!grid.processes().empty());
  grid.must({"down"});
  CHECK(eventually([&] { return grid.processes().empty(); }));
  grid.must({"up", "--program", codims_path()});
  CHECK(grid.states() == "up");
}

TEST_CASE("a wrong option is not remembered, and a lost folder is not replaced") {
  const TestGrid grid;
  grid.must({"up", "--local", "2"});
  grid.must({"down"});
  const std::string file = read_file(grid.path());
  CHECK(mentions(grid.run({"up", "--quota", "lots"}).err, "node2: --quota takes a size"));
  std::filesystem::remove_all(grid.file().nodes[0].launch.at("folder"));
  CHECK(mentions(grid.run({"up"}).err, "node1: its folder"));
  CHECK(grid.states() == "down up");
  CHECK(read_file(grid.path()) == file);
}

TEST_CASE("commands at the same time make one grid") {
  const TestGrid grid;
  Process other(grid.command({"up", "--local", "2"}));
  grid.must({"up", "--local", "2"});
  CHECK(other.wait().status == 0);
  CHECK(grid.processes().size() == 2);
}

TEST_CASE("wrong calls start nothing and overwrite nothing") {
  const TestGrid grid;
  for (const char* call :
       {"up", "up --local 0", "up --local 1e9", "up --local 1 --slurm 1", "up --ssh 'a;b'",
        "up --local 1 --ssh-options \"'\"", "add", "admit x"}) {
    CAPTURE(call);
    CHECK(grid.run(split_words(call)).status == 2);
  }
  CHECK(!file_exists(grid.path()));
  for (const char* stream : {"", "-", "/dev/null"}) {
    CHECK(run_codims({"grid", "up", "--local", "1", "--grid", stream}).status == 2);
  }
  grid.scratch.write("grid.json", "{\"my\": \"thesis\"}");
  CHECK(mentions(grid.run({"up", "--local", "1"}).err, "is not a usable grid file"));
  CHECK(read_file(grid.path()) == "{\"my\": \"thesis\"}");
}

TEST_CASE("a hung node is replaced by up, and ended by down" * doctest::test_suite("slow")) {
  const TestGrid grid;
  grid.must({"up", "--local", "1"});
  const ShownNode first = grid.status().at(0);
  freeze_node(first);
  grid.must({"up"});
  CHECK(!is_alive(first.pid));
  freeze_node(grid.status().at(0));
  grid.must({"down"});
  CHECK(grid.processes().empty());
}

TEST_CASE("a node that ignores requests to stop is killed" * doctest::test_suite("slow")) {
  const TestGrid grid;
  const std::string folder = grid.scratch.path("deaf");
  grid.scratch.write("node", "trap '' TERM; echo ready; while :; do sleep 0.2; done");
  Process deaf(
      {.arguments = {"node", "--dir", folder}, .program = "sh", .folder = grid.scratch.path()});
  REQUIRE(eventually([&] { return !deaf.out().empty(); }));
  CHECK(run_codims({"grid", "halt", "--dir", folder + "2"}).status == 0);
  CHECK(deaf.running());
  CHECK(run_codims({"grid", "halt", "--dir", folder}).status == 0);
  CHECK(deaf.wait().status == 128 + SIGKILL);
}

}  // namespace
}  // namespace codims::testing
