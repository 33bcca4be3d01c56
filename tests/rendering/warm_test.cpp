#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <fstream>

#include "tests/rendering/studio.hpp"
#include "tests/support/process.hpp"

namespace codims::testing {
namespace {

// A file that has only just been written is not trusted yet, so this may take a few tries.
bool becomes_warm(Session& session, const std::string& path) {
  const std::string query = fmt::format("SELECT block FROM blocks('{}') WHERE id = 0", path);
  return eventually([&] {
    session.run(fmt::format("SELECT triangle_count(isosurface(block, 1)) FROM blocks('{}')", path));
    const Value first = session.value(query);
    return session.value(query) == first;
  });
}

void overwrite(std::span<const std::string_view> paths, std::span<double> out) {
  const auto written = std::filesystem::last_write_time(paths[0]);
  std::fstream(std::string(paths[0])) << '\7';
  std::filesystem::last_write_time(paths[0], written + std::chrono::seconds(2));
  std::fill(out.begin(), out.end(), 0);
}

TEST_CASE("a warm volume that is overwritten fails the query that reads it, and no other") {
  const Scratch folder;
  const std::string path = folder.write("a_8x8x8_uint8.raw", std::string(512, 1));
  const std::string other = folder.write("b_8x8x8_uint8.raw", std::string(512, 3));
  Session session(1, [](Registry& registry) {
    registry.add_scalar("overwrite", overwrite, {.deterministic = false});
  });
  const auto greatest_in = [&](const std::string& volume) {
    return fmt::format("SELECT max_value + overwrite('{}') FROM blocks('{}')", path, volume);
  };
  REQUIRE(becomes_warm(session, path));
  CHECK(session.value(greatest_in(other)).real() == 3);
  REQUIRE(becomes_warm(session, path));
  CHECK(session.error(greatest_in(path)).find(path + ": the file changed") != std::string::npos);
  CHECK(session.value(fmt::format("SELECT max_value FROM blocks('{}')", path)).real() == 7);
}

TEST_CASE("a volume stays in memory between queries, until one of its files changes") {
  Studio studio;
  const std::string header = studio.folder.write(
      "a.nhdr",
      "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 2 2 2\nencoding: text\ndata file: a.txt\n");
  const std::string greatest = fmt::format("SELECT max_value FROM blocks('{}')", header);
  for (int top = 2; top < 10; ++top) {
    studio.folder.write("a.txt", fmt::format("0 0 0 0 0 0 0 {}\n", top));
    CHECK(studio.session.value(greatest).real() == top);
    if (top % 4 == 0) CHECK(becomes_warm(studio.session, header));
  }
}

TEST_CASE("a pattern's series stays in memory, until another file matches") {
  Studio studio;
  const VolumeFile ramp = {cube, [](Vec3 p) { return p.x; }};
  studio.write(ramp);
  const std::string pattern = studio.folder.path("*.nrrd");
  CHECK(becomes_warm(studio.session, pattern));
  studio.write(ramp);
  CHECK(studio.session.value(fmt::format("SELECT count(*) FROM blocks('{}')", pattern)) ==
        Value(2));
}

TEST_CASE("the blocks of an exNode stay in memory once they are asked for again") {
  Studio studio;
  const std::string exnode = studio.folder.path("a.xnd");
  const std::string volume = studio.write(VolumeFile{cube, [](Vec3 p) { return p.x; }});
  const Finished upload =
      run_process({.arguments = {"upload", volume, "--blocks", "4", "-o", exnode},
                   .environment = {{"CODIMS_HOME", studio.folder.path("home")}}});
  REQUIRE_MESSAGE(upload.status == 0, upload.err);
  CHECK(becomes_warm(studio.session, exnode));
}

TEST_CASE("a picture of warm data is that of a fresh start, whatever came before") {
  Studio studio;
  const std::string volume = studio.write(VolumeFile{
      {40, 30, 20}, [](Vec3 p) { return std::hypot(p.x - 20, p.y - 9, p.z); }, ScalarType::int32});
  REQUIRE(becomes_warm(studio.session, volume));
  for (const int value : {5, 12, 20, 5, 12}) {
    const std::string view = studio.write(
        Shot{"", in_white(fmt::format(
                     "<interval_range from='{}' to='{}' opacity='0.2'/><isosurface value='{}'/>",
                     value, value + 3, value - 2))});
    CHECK(studio.render(volume, view).rgb == Studio().render(volume, view).rgb);
  }
}

TEST_CASE("a histogram counts each point once, in any cut") {
  Studio studio;
  for (const std::size_t depth : {1, 5}) {
    const std::string volume = studio.write(
        VolumeFile{{11, 7, depth}, [](Vec3 p) { return p.y == 3 ? std::nan("") : p.x; }});
    for (const int blocks : {1, 9}) {
      const auto lines = [&](const char* options) {
        return studio.session
            .run(fmt::format(
                "SELECT low, high, count * 1.0 / {} FROM histogram(blocks('{}', blocks => {}), {})",
                6 * depth, volume, blocks, options))
            .lines();
      };
      using Lines = std::vector<std::string>;
      CHECK(lines("bins => 2") == Lines{"0.0 5.0 5.0", "5.0 10.0 6.0"});
      CHECK(lines("bins => 2, low => 9, high => 13") == Lines{"9.0 11.0 2.0", "11.0 13.0 0.0"});
    }
    CHECK(studio.session
              .error(fmt::format("SELECT * FROM histogram(blocks('{}'), bins => 0)", volume))
              .find("from 1 to 65536") != std::string::npos);
  }
}

}  // namespace
}  // namespace codims::testing
