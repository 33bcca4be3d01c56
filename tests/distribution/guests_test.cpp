#include <fmt/format.h>
#include <fmt/ranges.h>

#include <list>

#include "tests/distribution/runs.hpp"

namespace codims::testing {
namespace {

Launch guest_query(const std::string& exnode, const std::string& value) {
  return {{"query", fmt::format("SELECT max({}) AS m FROM points('{}')", value, exnode), "--plugin",
           plugin_path("unruly")}};
}

}  // namespace

TEST_CASE("a guest does not wait for other guests, and members are served") {
  const LocalNodes nodes(1, with_plugin_folder);
  const Scratch files;
  const std::string exnode = upload_corners(nodes, files);
  std::list<Process> lingering;
  for (int i = 0; i < 4; ++i) lingering.emplace_back(guest_query(exnode, "dawdle(600000)"));
  REQUIRE(eventually([&] { return nodes.workers(0).size() == 4; }));

  const Launch launch = guest_query(exnode, "point.x + 1");
  const Finished fifth = run_process(launch);
  CHECK(fifth.out == "m\n2.0\n");
  CHECK_MESSAGE(mentions(fifth.err, "too many guests"), fifth.err);
  CHECK(ProfiledRun(nodes.alone(launch.arguments)).total("tasks") == 1);
}

TEST_CASE("a guest's job reads through the guest what no member has told the node of") {
  LocalNodes nodes(2);
  const Scratch files;
  const std::string volume = files.write(
      "row.nrrd", "NRRD0004\ntype: float\ndimension: 3\nsizes: 8 2 2\nencoding: ascii\n\n" +
                      fmt::format("{}", fmt::join(std::vector(32, 3), " ")));
  const std::string exnode = files.path("row.xnd");
  REQUIRE(run_process(
              nodes.on_grid({"upload", volume, "--replicas", "1", "--blocks", "4", "-o", exnode}))
              .status == 0);
  const ProfiledRun run({{"query", "SELECT count(*) AS n FROM points('" + exnode + "')"}});
  CHECK(run.out == "n\n32\n");
  CHECK(run.total("tasks") > 0);
}

TEST_CASE("a guest runs for itself what is too large for the depots") {
  const LocalNodes nodes(1, {"--plugins", CODIMS_PLUGINS, "--memory", "64M"});
  const Scratch files;
  const Finished finished = run_process(guest_query(upload_corners(nodes, files), "hoard(300)"));
  CHECK_MESSAGE(finished.out == "m\n300\n", finished.err);
}

}  // namespace codims::testing
