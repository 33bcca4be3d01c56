#include <doctest/doctest.h>
#include <fmt/core.h>

#include <csignal>
#include <functional>

#include "tests/exnode/fixtures.hpp"

namespace codims::testing {
namespace {

// Gives the command that stores a version, which is a number.
using VersionWriter = std::function<std::vector<std::string>(const std::string& version)>;

// Kills the command before its first change to a file, then before its second, and so on until it
// gets through. Each run starts from what the last one left.
void kill_at_each_step(const User& user, const VersionWriter& command,
                       const std::function<std::string()>& stored_version) {
  std::string old_version = "0";
  user.ok(command(old_version));
  int kept_old = 0;
  for (int step = 1;; ++step) {
    CAPTURE(step);
    const std::string new_version = std::to_string(step);
    Launch launch = user.launch(command(new_version));
    launch.environment["LD_PRELOAD"] = CODIMS_KILLER;
    launch.environment["KILL_AT"] = new_version;
    const Finished run = run_process(launch);
    const std::string found = stored_version();
    if (run.status != 128 + SIGKILL) {
      REQUIRE_MESSAGE(run.status == 0, run.err);
      CHECK(found == new_version);
      break;
    }
    REQUIRE_MESSAGE((found == old_version || found == new_version), found);
    kept_old += found == old_version ? 1 : 0;
    old_version = found;
  }
  CHECK(kept_old >= 2);
}

std::string rows_of_version(const std::string& version) {
  return fmt::format("SELECT {} AS version, i FROM range(1000)", version);
}

// All the rows must be there, and of one version.
std::string version_in(const User& user, const std::string& relation) {
  const std::string out = user.ok(
      {"query", fmt::format("SELECT min(version) AS v FROM {} HAVING min(version) = max(version) "
                            "AND sum(i) = 499500",
                            relation)});
  return out.substr(2, out.size() - 3);
}

}  // namespace

TEST_CASE("an output is the old version or the new one, wherever its writer is killed" *
          doctest::test_suite("slow")) {
  for (const std::string output : {"out.csv", "out.npy", "out.sqlite"}) {
    CAPTURE(output);
    const User user;
    kill_at_each_step(
        user,
        [&](const std::string& version) -> std::vector<std::string> {
          return {"query", rows_of_version(version), "-o", output};
        },
        [&] { return version_in(user, "'" + output + "'"); });
  }
}

TEST_CASE("the catalog is the old version or the new one, wherever its writer is killed") {
  const User user;
  kill_at_each_step(
      user,
      [](const std::string& version) -> std::vector<std::string> {
        return {"query", "CREATE OR REPLACE PERSISTENT VIEW kept AS " + rows_of_version(version)};
      },
      [&] { return version_in(user, "kept"); });
}

TEST_CASE("an exNode is the old version or the new one, wherever its upload is killed") {
  const User user;
  kill_at_each_step(
      user,
      [&](const std::string& version) -> std::vector<std::string> {
        return {"upload", user.folder.write("data.bin", version), "-o", "data.xnd"};
      },
      [&] {
        return user.ok({"download", "data.xnd", "-o", "-"});
      });
  CHECK(user.ok({"download", "data.1.xnd", "-o", "-"}) == "0");
}

}  // namespace codims::testing
