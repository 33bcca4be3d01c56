#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "tests/distribution/runs.hpp"

namespace codims::testing {
namespace {

void check_fails_with(const Launch& launch, const Arguments& words) {
  const Finished failed = run_process(launch);
  CHECK(failed.status == 1);
  for (const std::string& part : words) CHECK_MESSAGE(mentions(failed.err, part), failed.err);
}

void check_alive(const LocalNodes& nodes) {
  CHECK(ProfiledRun(nodes.on_grid({"query", "SELECT sum(i) AS s FROM range(101)"})).out ==
        "s\n5050\n");
}

bool all_have_workers(const LocalNodes& nodes, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    if (nodes.workers(i).empty()) return false;
  }
  return true;
}

}  // namespace

TEST_CASE("a node that is killed and one that is stopped cost no rows") {
  LocalNodes nodes(3, with_plugin_folder);
  // One row in each of the source's tasks takes 20 ms.
  Process query(
      unruly_query(nodes, "SELECT i + dawdle(20) AS v FROM range(0, 6553600) WHERE i % 32768 = 0"));
  REQUIRE(eventually([&] { return all_have_workers(nodes, 3); }));
  nodes.node(0).signal(SIGKILL);
  nodes.node(1).signal(SIGSTOP);
  const Finished finished = query.wait();
  std::string expected = "v\n";
  for (int task = 0; task < 200; ++task) expected += std::to_string(task * 32768 + 20) + "\n";
  CHECK(finished.status == 0);
  CHECK(finished.out == expected);
  CHECK_MESSAGE(mentions(finished.err, "without node n1"), finished.err);
}

TEST_CASE("with no node left, the query says why and leaves its output alone") {
  LocalNodes nodes(2, with_plugin_folder);
  const Scratch files;
  Launch launch = unruly_query(nodes, "SELECT dawdle(1) FROM range(1000000000)");
  launch.arguments.insert(launch.arguments.end(), {"-o", files.write("out.csv", "earlier")});
  Process query(launch);
  REQUIRE(eventually([&] { return all_have_workers(nodes, 2); }));
  for (const std::size_t i : {0, 1}) nodes.node(i).signal(SIGKILL);
  const Finished finished = query.wait();
  CHECK(finished.status == 1);
  CHECK_MESSAGE(mentions(finished.err, "no node is left"), finished.err);
  CHECK(read_file(files.path("out.csv")) == "earlier");
  check_fails_with(launch, {"no node is left", "n1 at 127.0.0.1", "n2 at 127.0.0.1"});
}

TEST_CASE("a user's error names its program and node") {
  const LocalNodes nodes(2, with_plugin_folder);
  check_fails_with(unruly_query(nodes, "SELECT refuse(i) FROM range(7, 1000000)"),
                   {"refuse", "no answer for 7", "on node n", "^^^"});
}

TEST_CASE("a program that crashes its worker fails the query, and the nodes live on") {
  const LocalNodes nodes(2, with_plugin_folder);
  check_fails_with(unruly_query(nodes, "SELECT crash(i) FROM range(10)"),
                   {"\"crash\" of the plug-in unruly", "on node", "SIGSEGV"});
  check_alive(nodes);
}

TEST_CASE("a worker that is killed costs no rows") {
  const LocalNodes nodes(1, with_plugin_folder);
  Process query(
      unruly_query(nodes, "SELECT sum(dawdle(20)) AS s FROM range(1638400) WHERE i % 32768 = 0"));
  REQUIRE(eventually([&] { return all_have_workers(nodes, 1); }));
  kill(nodes.workers(0).at(0), SIGKILL);
  const Finished finished = query.wait();
  CHECK_MESSAGE(finished.out == "s\n1000\n", finished.err);
}

TEST_CASE("a warm worker that has hung is replaced" * doctest::test_suite("slow")) {
  const LocalNodes nodes(1);
  check_alive(nodes);
  kill(nodes.workers(0).at(0), SIGSTOP);
  check_alive(nodes);
}

TEST_CASE("a plug-in cannot open a socket, read an unlisted file or exhaust memory") {
  const Scratch listed;
  const Scratch unlisted;
  const LocalNodes nodes(
      1, {"--plugins", CODIMS_PLUGINS, "--allow", listed.path(), "--memory", "200M"});
  const auto value = [&](const std::string& call) {
    return ProfiledRun(unruly_query(nodes, "SELECT " + call + " AS v FROM range(1)")).out;
  };
  CHECK(value("makes_socket(i)") == "v\n0\n");
  CHECK(value("reads_file('" + unlisted.write("secret", "x") + "')") == "v\n0\n");
  CHECK(value("reads_file('" + listed.write("open", "x") + "')") == "v\n1\n");
  check_fails_with(unruly_query(nodes, "SELECT hoard(4096) FROM range(1)"),
                   {"memory", "on node n1"});
  check_alive(nodes);
}

TEST_CASE("what a warm worker keeps never fails a later query" * doctest::test_suite("slow")) {
  const LocalNodes nodes(1, {"--memory", "100M"});
  const Scratch files;
  std::string text = "a\n";
  for (int row = 0; row < 400; ++row) text += std::string(100'000, 'x') + "\n";
  const std::string table = files.write("wide.csv", text);
  // Each way to read the file is another table to a worker, with a copy of the bytes.
  for (const char* separator : {",", ";", "|"}) {
    check_as_local(nodes, {"query", "SELECT max(length(a)) FROM read_csv('" + table +
                                        "', header => true, separator => '" + separator + "')"});
  }
}

TEST_CASE("rows from nodes stay within the client's memory" * doctest::test_suite("slow")) {
  const LocalNodes nodes(2, with_plugin_folder);
  const auto in_little_memory = [&](const std::string& query) {
    Launch launch = unruly_query(nodes, "EXPLAIN ANALYZE " + query);
    launch.arguments.insert(launch.arguments.end(), {"--memory", "256M", "--threads", "1"});
    return launch;
  };
  // From one task of the source, and from many.
  for (const int sources : {40'000, 4'000'000}) {
    const ProfiledRun run(
        in_little_memory(fmt::format("SELECT a.i, filler FROM range({}) a LEFT JOIN (SELECT '{}' "
                                     "|| i AS filler FROM range({})) b ON true",
                                     sources, std::string(100, 'x'), 4'000'000 / sources)));
    CHECK_MESSAGE(mentions(run.out, "; rows: 4000000,"), run.out);
    CHECK(run.total("received_bytes") > 400 << 20);
  }
  // A task whose rows depend on chance is never cut.
  check_fails_with(in_little_memory(fmt::format("SELECT '{}' || dawdle(0 * i) FROM range(65536)",
                                                std::string(7000, 'x'))),
                   {"the limit of 256 MiB"});
}

TEST_CASE("a task is ended at the node's time limit") {
  const LocalNodes nodes(1, {"--plugins", CODIMS_PLUGINS, "--time-limit", "1"});
  check_fails_with(unruly_query(nodes, "SELECT dawdle(600000) FROM range(1)"),
                   {"time limit of 1 s", "n1"});
}

TEST_CASE("a node ends the job of a client that dies, and serves others meanwhile") {
  const LocalNodes nodes(1, with_plugin_folder);
  Process query(unruly_query(nodes, "SELECT dawdle(600000) FROM range(1)"));
  REQUIRE(eventually([&] { return all_have_workers(nodes, 1); }));
  const pid_t stuck = nodes.workers(0).at(0);
  check_alive(nodes);
  query.signal(SIGKILL);
  CHECK(eventually([&] {
    const std::vector<pid_t> workers = nodes.workers(0);
    return std::find(workers.begin(), workers.end(), stuck) == workers.end();
  }));
}

TEST_CASE("a node says which plug-in it lacks, and refuses a stranger") {
  const LocalNodes nodes(1);
  check_fails_with(unruly_query(nodes, "SELECT dawdle(i) FROM range(1)"),
                   {"lacks the plug-in \"unruly.so\"", "copy the library"});
  check_fails_with({{"query", "SELECT sum(i) FROM range(9)", "--grid", nodes.grid_file()}},
                   {"not one of its members"});
}

}  // namespace codims::testing
