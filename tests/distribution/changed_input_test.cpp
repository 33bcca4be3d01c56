#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "tests/distribution/runs.hpp"

namespace codims::testing {
namespace {

namespace fs = std::filesystem;

// Makes the change while the query's first call of `awaits` waits at that path.
Finished run_with_change(const Launch& launch, const std::string& gate,
                         const std::function<void()>& change) {
  REQUIRE(mkfifo(gate.c_str(), 0600) == 0);
  Process query(launch);
  int pipe = -1;
  REQUIRE(eventually([&] {
    pipe = open(gate.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    return pipe >= 0;
  }));
  fs::remove(gate);
  change();
  close(pipe);
  return query.wait();
}

}  // namespace

TEST_CASE("a file that is cut or overwritten under a worker fails the query by name") {
  constexpr std::size_t size = 1 << 20;
  const Scratch files;
  const LocalNodes nodes(1, {"--plugins", CODIMS_PLUGINS, "--allow", files.path()});
  const std::string header = files.write("a.nhdr",
                                         "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 256 256 16\n"
                                         "encoding: raw\ndata file: a.raw\n");
  const std::string gate = files.path("gate");
  const Launch total = unruly_query(
      nodes, fmt::format("SELECT sum(value + awaits('{}')) AS s FROM '{}'", gate, header));
  const std::string values = files.write("a.raw", std::string(size, 1));
  // The last of these cuts leaves every page of the file in place.
  for (const std::size_t lost : {std::size_t{0}, size - 9, std::size_t{2}}) {
    const Finished failed = run_with_change(total, gate, [&] {
      const fs::file_time_type written = fs::last_write_time(values);
      std::fstream(values).seekp(size / 2) << '\7';
      fs::resize_file(values, size - lost);
      fs::last_write_time(values, written + std::chrono::seconds(2));
    });
    CHECK(failed.status == 1);
    CHECK_MESSAGE(mentions(failed.err, "a.raw: the file changed"), failed.out, failed.err);
    files.write("a.raw", std::string(size, 1));
    CHECK(ProfiledRun(total).out == fmt::format("s\n{}\n", size));
  }
}

TEST_CASE("nodes get a table as it was, though it grows or is replaced by renaming") {
  const Scratch files;
  const LocalNodes nodes(1, {"--plugins", CODIMS_PLUGINS, "--allow", files.path()});
  const std::string gate = files.path("gate");
  for (const bool grows : {false, true}) {
    const std::string table = files.write("a.csv", "v\n1\n2\n");
    const Launch total = unruly_query(
        nodes, fmt::format("SELECT sum(v + (SELECT awaits('{}'))) AS s FROM '{}'", gate, table));
    const Finished finished = run_with_change(total, gate, [&] {
      if (grows) {
        std::ofstream(table, std::ios::app) << "5\n";
      } else {
        fs::rename(files.write("new.csv", "v\n5\n6\n"), table);
      }
    });
    CHECK_MESSAGE(finished.out == "s\n3\n", finished.err);
  }
}

}  // namespace codims::testing
