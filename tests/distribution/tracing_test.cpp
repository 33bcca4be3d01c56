#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <csignal>

#include "tests/distribution/runs.hpp"

namespace codims::testing {
namespace {

// A stirred unit cube whose flow changes with time, and seeds in and around it.
struct StirredCube {
  explicit StirredCube(int seed_count) {
    constexpr int side = 16;
    std::string collection;
    for (int time = 0; time < 4; ++time) {
      std::string values;
      for (int i = 0; i < side * side * side; ++i) {
        const auto at = [&](int stride) {
          return static_cast<double>(i / stride % side) / (side - 1);
        };
        values += fmt::format("{} {} {} ", 0.5 - at(side), at(1) - 0.5,
                              0.01 * std::sin(time + 9 * at(1)));
      }
      const std::string name = fmt::format("cube{}.vti", time);
      files.write(
          name,
          fmt::format(
              R"(<VTKFile type="ImageData"><ImageData WholeExtent="0 {0} 0 {0} 0 {0}" )"
              R"(Origin="0 0 0" Spacing="{1} {1} {1}"><Piece Extent="0 {0} 0 {0} 0 {0}"><PointData>)"
              R"(<DataArray type="Float32" Name="U" NumberOfComponents="3" format="ascii">{2})"
              "</DataArray></PointData></Piece></ImageData></VTKFile>",
              side - 1, 1.0 / (side - 1), values));
      collection += fmt::format(R"(<DataSet timestep="{}" file="{}"/>)", time, name);
    }
    series = files.write("cube.pvd", R"(<VTKFile type="Collection"><Collection>)" + collection +
                                         "</Collection></VTKFile>");
    std::string text = "x,y,z\n";
    for (int i = 0; i < seed_count; ++i) {
      text += fmt::format("{},{},{}\n", std::fmod(i * 0.618, 1.05), std::fmod(i * 0.414, 1),
                          std::fmod(i * 0.732, 1));
    }
    seeds = files.write("seeds.csv", text);
  }

  std::string trace(const std::string& flow, const std::string& options) const {
    return fmt::format("trace('{}', seeds => '{}', {})", flow, seeds, options);
  }

  Scratch files;
  std::string steady = files.path("cube0.vti");
  std::string series;
  std::string seeds;
};

}  // namespace

TEST_CASE("trajectories are the local ones bit for bit") {
  const LocalNodes nodes(3);
  const StirredCube cube(500);
  for (const std::string& flow : {cube.steady, cube.series}) {
    check_as_local(nodes, {"trace", flow, "--seeds", cube.seeds, "--dt", "0.02", "--steps", "200"});
    check_as_local(nodes, {"trace", flow, "--seeds", cube.seeds, "--dt", "0.0002", "--steps",
                           "20000", "--ends"});
  }
  check_as_local(nodes,
                 {"query", "SELECT * FROM " + cube.trace(cube.steady, "dt => 0.01, steps => 9000") +
                               " WHERE step % 1000 = 0"});
}

TEST_CASE("a picture of paths is the local one, and no node warns of its own seeds") {
  const LocalNodes nodes(3);
  const StirredCube cube(0);
  const auto draw = [&](const std::string& name) -> Arguments {
    return {"trace",   cube.series, "--seeds", "line:0.5,0.5,0.5:5,0.5,0.5:300",
            "--dt",    "0.0005",    "--steps", "5000",
            "--color", "part_id",   "-o",      cube.files.path(name)};
  };
  const Finished local = run_process(nodes.alone(draw("local.png")));
  REQUIRE_MESSAGE(local.status == 0, local.err);
  CHECK_FALSE(mentions(run_process(nodes.on_grid(draw("grid.png"))).err, "outside the flow's"));
  const bool same =
      read_file(cube.files.path("grid.png")) == read_file(cube.files.path("local.png"));
  CHECK(same);
}

TEST_CASE("trajectories through a real mesh are the local ones bit for bit") {
  const std::optional<std::string> mesh = shared_data("flows/disk_tets.vtu");
  if (!mesh) return;
  check_as_local(LocalNodes(2),
                 {"trace", *mesh, "--seeds", shared_data("flows/disk_tets.seeds.csv").value(),
                  "--field", "V", "--dt", "0.005", "--steps", "2000"});
}

TEST_CASE(
    "a residence-time query moves one row for each particle, and a second run ships nothing") {
  const LocalNodes nodes(1);
  const StirredCube cube(500);
  const auto residence = [&](int steps) {
    return check_as_local(
        nodes,
        {"query", "SELECT part_id, max(time) FROM " +
                      cube.trace(cube.steady, fmt::format("dt => 0.001, steps => {}", steps)) +
                      " GROUP BY part_id"});
  };
  const ProfiledRun brief = residence(10);
  const ProfiledRun lasting = residence(4000);
  CHECK(brief.total("shipped_bytes") > 0);
  CHECK(lasting.total("shipped_bytes") == 0);
  CHECK(lasting.total("received_bytes") < 500 * 64);
  CHECK(lasting.total("messages") <= 2 * brief.total("messages"));
}

TEST_CASE("nodes know the velocity on a case's walls") {
  const std::optional<std::string> cavity = shared_data("flows/cavity/case.foam");
  if (!cavity) return;
  const Scratch files;
  const std::string seeds = files.write("seeds.csv", "x,y,z\n0.05,0.099,0.005\n0.001,0.05,0.005\n");
  check_as_local(LocalNodes(1), {"trace", *cavity, "--seeds", seeds, "--field", "U", "--t0", "0.5",
                                 "--dt", "0.002", "--steps", "300"});
}

TEST_CASE("an exNode keeps a case's patches and the velocity on its walls") {
  const std::optional<std::string> flow = shared_data("flows/pitzDaily/pitz_282.vtm");
  if (!flow) return;
  const LocalNodes nodes(1);
  const Scratch files;
  const std::string exnode = files.path("case.xnd");
  REQUIRE(run_process(nodes.on_grid({"upload", *flow, "--replicas", "1", "-o", exnode})).status ==
          0);
  const auto ends = [&](const std::string& data) {
    return run_codims({"trace", data, "--seeds", shared_data("flows/pitzDaily.seeds.csv").value(),
                       "--field", "U", "--dt", "1e-4", "--steps", "3000", "--ends"})
        .out;
  };
  CHECK(mentions(ends(exnode), "outlet"));
  CHECK(ends(exnode) == ends(*flow));
}

TEST_CASE("a plug-in's integrator runs its loop on the nodes") {
  const LocalNodes nodes(2, with_plugin_folder);
  const StirredCube cube(100);
  const Arguments arguments{"query",
                            "-f",
                            source_path("examples/plugins/inertial.sql"),
                            "--plugin",
                            plugin_path("inertial"),
                            "-p",
                            "flow=" + cube.series,
                            "-p",
                            "seeds=" + cube.seeds,
                            "-p",
                            "dt=0.01",
                            "-p",
                            "tau=0.1",
                            "-p",
                            "number-iterations=60"};
  const ProfiledRun remote(nodes.on_grid(arguments));
  CHECK(sorted_lines(remote.out) == sorted_lines(run_process(nodes.alone(arguments)).out));
  CHECK(remote.grid["fragments"][0]["split"] == "each node carries its rows through the loop");
}

TEST_CASE("trajectories survive a killed and a stopped node" * doctest::test_suite("slow")) {
  LocalNodes nodes(3);
  const StirredCube cube(4000);
  const Arguments arguments{"trace",  cube.series, "--seeds", cube.seeds, "--dt",
                            "0.0001", "--steps",   "30000",   "--ends"};
  Process job(nodes.on_grid(arguments));
  REQUIRE(eventually(
      [&] { return !job.running() || (!nodes.workers(0).empty() && !nodes.workers(1).empty()); }));
  nodes.node(0).signal(SIGKILL);
  nodes.node(1).signal(SIGSTOP);
  const Finished finished = job.wait();
  CHECK_MESSAGE(finished.status == 0, finished.err);
  const bool same = finished.out == run_process(nodes.alone(arguments)).out;
  CHECK(same);
}

TEST_CASE("nodes read the plain files that exNodes hold") {
  const std::optional<std::string> mesh = shared_data("flows/disk_tets.vtu");
  if (!mesh) return;
  const LocalNodes nodes(1);
  const Scratch files;
  const std::string seeds = shared_data("flows/disk_tets.seeds.csv").value();
  const auto uploaded = [&](const std::string& path, const std::string& name) {
    REQUIRE(run_process(nodes.on_grid({"upload", path, "--replicas", "1", "-o", files.path(name)}))
                .status == 0);
    return files.path(name);
  };
  const auto query = [](const std::string& flow, const std::string& table) {
    return Arguments{
        "query",
        fmt::format(
            "SELECT count(*), max(x) FROM '{1}'; SELECT * FROM trace('{0}', seeds => '{1}', "
            "field => 'V', dt => 0.005, steps => 50, ends => true)",
            flow, table)};
  };
  const ProfiledRun guest({query(uploaded(*mesh, "mesh.xnd"), uploaded(seeds, "seeds.xnd"))});
  CHECK(guest.total("tasks") > 0);
  CHECK(guest.out == run_codims(query(*mesh, seeds)).out);
}

TEST_CASE("a guest with only an exNode traces on its depots, and sends them no other file") {
  const LocalNodes nodes(2);
  const StirredCube cube(100);
  const std::string exnode = cube.files.path("cube.xnd");
  REQUIRE(
      run_process(nodes.on_grid({"upload", cube.series, "--replicas", "1", "-o", exnode})).status ==
      0);
  const auto paths = [&](const std::string& flow) {
    return cube.trace(flow, "dt => 0.02, steps => 50");
  };
  const ProfiledRun guest({{"query", "SELECT * FROM " + paths(exnode)}});
  CHECK(guest.total("tasks") > 0);
  const bool same = guest.out == run_codims({"query", "SELECT * FROM " + paths(cube.series)}).out;
  CHECK(same);

  const std::string names = cube.files.write("names.csv", "id,name\n3,private\n");
  const std::string join = "SELECT name, count(*) AS n FROM " + paths(exnode) + " JOIN '" + names +
                           "' ON id = part_id GROUP BY name";
  const std::string plan = run_codims({"query", "EXPLAIN " + join}).out;
  CHECK_MESSAGE(mentions(plan, "[Receiver of rows from fragment 1]"), plan);
  CHECK_FALSE(mentions(plan, "whole]"));
  CHECK_FALSE(mentions(plan, "partial groups"));

  // This flow is read from its file while the query is bound, and so lies in the plan.
  const std::string own_flow =
      fmt::format("flow(cells => cells('{0}'), velocities => velocities('{0}'))", cube.steady);
  const std::string mixed = "EXPLAIN SELECT count(*) FROM points('" + exnode + "') p, cells(" +
                            own_flow + ") c WHERE contains(p.point, c.cell)";
  const Finished explained = run_codims({"query", mixed});
  CHECK_MESSAGE(explained.status == 0, explained.err);
  CHECK_FALSE(mentions(explained.out, "partial groups"));
}

}  // namespace codims::testing
