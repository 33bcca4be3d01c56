#include <doctest/doctest.h>

#include "engine/launch/shell.hpp"
#include "tests/launch/servers.hpp"
#include "tests/launch/test_grid.hpp"

namespace codims::testing {
namespace {

TEST_CASE("a grid starts, restarts and stops under Slurm" * doctest::test_suite("slow")) {
  if (!servers_are_unpacked()) return;
  const SlurmCluster cluster;
  // What a user may have set for commands typed by hand.
  std::map<std::string, std::string> environment = cluster.environment();
  environment.insert({{"SQUEUE_PARTITION", "other"},
                      {"SQUEUE_STATES", "all"},
                      {"SCANCEL_STATE", "PENDING"},
                      {"SBATCH_WAIT", "1"},
                      {"SBATCH_ARRAY_INX", "1-3"}});
  const TestGrid grid(environment);
  CHECK(mentions(grid.run({"up", "--slurm", "1", "--slurm-options", "-p none"}).err,
                 "invalid partition"));
  CHECK(mentions(grid.run({"up", "--slurm", "1", "--quota", "lots"}).err,
                 "node1: --quota takes a size"));

  grid.must({"up", "--slurm", "2", "--dir", awkward_name, "--slurm-options",
             "--time=10 --comment " + shell_word(awkward_name)});
  REQUIRE(grid.states() == "up up");
  const std::string rest = std::string(" 10:00 ") + awkward_name;
  CHECK(cluster.queue("%N %l %k") == std::vector<std::string>{"n1" + rest, "n2" + rest});
  const std::vector<ShownNode> first = grid.status();
  const std::string file = read_file(grid.path());
  CHECK(first[0].address.starts_with("127.0.0.1:"));

  const Finished no_room = grid.run({"add", "--slurm", "1", "--timeout", "1"});
  CHECK(no_room.status == 1);
  CHECK(mentions(no_room.err, "is PENDING"));
  CHECK(cluster.queue("%T") == std::vector<std::string>{"RUNNING", "RUNNING"});

  kill_node(first[1]);
  grid.must({"up"});
  CHECK(grid.states() == "up up");
  CHECK(grid.status()[0].pid == first[0].pid);
  CHECK(read_file(grid.path()) == file);

  freeze_node(first[0]);
  grid.must({"down"});
  CHECK(cluster.queue("%A").empty());
  CHECK(grid.processes().empty());
  grid.must({"up"});
  CHECK(read_file(grid.path()) == file);
}

}  // namespace
}  // namespace codims::testing
