#include <doctest/doctest.h>
#include <fmt/core.h>

#include <filesystem>

#include "engine/grid/private_files.hpp"
#include "engine/launch/shell.hpp"
#include "tests/launch/servers.hpp"
#include "tests/launch/test_grid.hpp"

namespace codims::testing {
namespace {

std::string ssh_options_for(const SshServer& server) {
  return "-F " + shell_word(server.client_settings());
}

TEST_CASE("a grid starts, restarts and stops over ssh" * doctest::test_suite("slow")) {
  if (!servers_are_unpacked()) return;
  SshServer server;
  const TestGrid grid;
  const std::string folder = grid.scratch.path(awkward_name);
  std::filesystem::create_directory(folder);
  std::filesystem::create_symlink(codims_path(), folder + "/codims");
  const std::string closed = fmt::format("127.0.0.1:{}", free_port());
  const std::string hosts = fmt::format("alpha,tester@127.0.0.1:{},{}", server.port(), closed);

  const Finished partly = grid.run({"up", "--ssh", hosts, "--ssh-options", ssh_options_for(server),
                                    "--dir", folder, "--program", folder + "/codims"});
  INFO(partly.err);
  CHECK(partly.status == 1);
  CHECK(mentions(partly.err, "node3 on " + closed + ": ssh: connect to host"));
  REQUIRE(grid.states() == "up up");
  const std::vector<ShownNode> first = grid.status();
  const std::string file = read_file(grid.path());
  CHECK(first[0].address.starts_with("127.0.0.1:"));
  CHECK(!mentions(read_file(fmt::format("/proc/{}/cmdline", first[0].pid)), "--listen"));
  CHECK(file_exists(grid.file().nodes[0].launch.at("folder")));

  kill_node(first[0]);
  grid.must({"up"});
  CHECK(grid.states() == "up up");
  CHECK(grid.status()[1].pid == first[1].pid);
  CHECK(read_file(grid.path()) == file);

  freeze_node(first[1]);
  grid.must({"down"});
  CHECK(grid.processes().empty());

  // Without ssh, only a node that answers is known to have stopped.
  grid.must({"up"});
  kill_node(grid.status()[0]);
  server.stop();
  CHECK(
      mentions(grid.run({"down"}).err, "1 of 2 nodes did not stop for certain\n  node1 on alpha"));
  CHECK(eventually([&] { return grid.processes().empty(); }));
  CHECK(grid.run({"remove", "node1"}).status == 1);
  grid.must({"remove", "node1", "--force"});
  CHECK(grid.file().nodes.size() == 1);
}

TEST_CASE("over ssh, data goes under the remote home" * doctest::test_suite("slow")) {
  if (!servers_are_unpacked()) return;
  const SshServer server;
  const TestGrid grid;
  const std::vector<std::string> up{"up", "--ssh", grid.scratch.write("hosts", "beta slots=2\r\n"),
                                    "--ssh-options", ssh_options_for(server)};
  std::vector<std::string> wrong = up;
  wrong.insert(wrong.end(), {"--program", "no-such-program"});
  CHECK(mentions(grid.run(wrong).err, "node1 on beta: no-such-program is not on that machine"));
  CHECK(!file_exists(grid.path()));

  Launch from_home = grid.command(up);
  from_home.environment["HOME"] = std::filesystem::path(grid.path()).parent_path();
  REQUIRE(run_process(from_home).status == 0);
  CHECK(file_exists(server.home() + "/home/grids/" + grid.file().launch.at("id") + "/node1"));
  const pid_t pid = grid.status().at(0).pid;
  grid.must({"down"});
  CHECK(!is_alive(pid));
}

}  // namespace
}  // namespace codims::testing
