// The files under version1 stand for what users have stored. Never make them again: a new version
// of a format adds a folder, and these must still open.
#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>

#include "tests/support/local_nodes.hpp"

namespace codims::testing {
namespace {

namespace fs = std::filesystem;

std::string sample(const std::string& name) {
  return source_path("tests/formats/version1/" + name);
}

// Git keeps no permissions, and keys must be private.
void copy_privately(const std::string& from, const std::string& to) {
  fs::remove_all(to);
  fs::copy(from, to, fs::copy_options::recursive);
  const auto hide = [](const fs::path& path) {
    fs::permissions(path, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove);
  };
  hide(to);
  for (const fs::path& path : fs::recursive_directory_iterator(to)) hide(path);
}

std::string output_of(const Launch& launch) {
  const Finished finished = run_process(launch);
  REQUIRE_MESSAGE(finished.status == 0, finished.err);
  return finished.out;
}

}  // namespace

TEST_CASE("a catalog of version 1 keeps its view, data set and history") {
  const Scratch files;
  copy_privately(sample("home"), files.path("home"));
  const auto query = [&](const std::string& text) {
    return output_of({{"query", text}, codims_path(), {{"CODIMS_HOME", files.path("home")}}});
  };
  CHECK(query("SELECT sum(square) AS s FROM squares") == "s\n14\n");
  CHECK(query("SELECT path FROM codims_datasets WHERE name = 'inlet'") == "path\n/srv/inlet.csv\n");
  CHECK(query("SELECT rows FROM codims_jobs WHERE statement = 'SELECT * FROM inlet'") ==
        "rows\n2\n");
}

TEST_CASE("a depot and exNodes of version 1 give a volume, a flow and a file") {
  LocalNodes nodes(1);
  nodes.kill(0);
  copy_privately(sample("depot"), nodes.folder(0));
  const std::string key = nodes.folder(0) + "/key";
  std::ofstream(key) << "codims secret key 1\n" << std::string(64, '1') << "\n";
  fs::permissions(key, fs::perms::owner_read);
  nodes.start(0);
  const auto run = [&](const std::vector<std::string>& arguments) {
    return output_of(nodes.on_grid(arguments));
  };
  const auto query = [&](const std::string& text, const std::string& exnode) {
    return run({"query", "SET distribute = false; " + text, "-p", "data=" + sample(exnode)});
  };
  CHECK(run({"download", sample("volume.xnd"), "-o", "-"}) == "abcdefghijklmnopqrstuvwxyz!");
  CHECK(run({"download", sample("table.xnd"), "-o", "-"}) == "x,y,z\n0.1,0.1,0.1\n0.2,0.1,0.1\n");
  // One tetrahedron, with the velocity (1, 0, 0) at time 0 and (3, 0, 0) at time 1.
  CHECK(query("SELECT time_instant AS t, sum(velocity.x) AS u FROM velocities($data) "
              "GROUP BY t ORDER BY t",
              "flow.xnd") == "t,u\n0.0,4.0\n1.0,12.0\n");
}

}  // namespace codims::testing
