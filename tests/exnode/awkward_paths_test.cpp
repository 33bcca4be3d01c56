// One user's work from start to end, under names that go wrong wherever they are not taken as text.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <codims/text.hpp>
#include <filesystem>
#include <fstream>

#include "tests/exnode/fixtures.hpp"
#include "wrappers/exnode/exnode_file.hpp"

namespace codims::testing {
namespace {

class AwkwardUser {
 public:
  static constexpr const char* name = "l'été \"2\" $HOME `id` %41 #?&<;";

  AwkwardUser() {
    std::filesystem::create_directories(path("temporary"));
    std::filesystem::create_directories(path("plug-ins"));
    std::filesystem::copy_file(CODIMS_SPEED_PLUGIN, plugin());
  }
  AwkwardUser(const AwkwardUser&) = delete;
  AwkwardUser& operator=(const AwkwardUser&) = delete;
  ~AwkwardUser() { run({"grid", "down", "--grid", path(".json")}); }

  std::string folder() const { return scratch_.path(name); }
  std::string path(std::string_view end) const {
    return fmt::format("{}/{}{}", folder(), name, end);
  }
  std::string plugin() const { return fmt::format("{}/{}.so", path("plug-ins"), name); }

  std::string write(std::string_view end, std::string_view bytes) const {
    return scratch_.write(fmt::format("{0}/{0}{1}", name, end), bytes);
  }

  // Returns the standard output.
  std::string ok(const std::vector<std::string>& arguments) {
    const Finished done = run(arguments);
    REQUIRE_MESSAGE(done.status == 0, arguments[0], ": ", done.err);
    return done.out;
  }

  Finished run(const std::vector<std::string>& arguments) {
    Finished done =
        run_process({.arguments = arguments,
                     .environment = {{"CODIMS_HOME", path("home")}, {"TMPDIR", path("temporary")}},
                     .folder = folder()});
    shown += done.out + done.err;
    return done;
  }

  std::string shown;  // all that the commands have printed

 private:
  Scratch scratch_;
};

// Wind along x, at 1.
std::string steady_wind() {
  std::string values;
  for (int point = 0; point < 8; ++point) values += "1 0 0 ";
  return fmt::format(R"(<VTKFile type="ImageData"><ImageData WholeExtent="0 1 0 1 0 1"
      Spacing="9 9 9"><Piece Extent="0 1 0 1 0 1"><PointData><DataArray Name="l'été &quot;&lt;"
      type="Float32" NumberOfComponents="3" format="ascii">{}</DataArray></PointData></Piece>
      </ImageData></VTKFile>)",
                     values);
}

std::string command_lines_that_mention(const std::string& part) {
  std::string lines;
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    std::string line;
    std::getline(std::ifstream(process.path() / "cmdline"), line);
    if (mentions(line, part)) lines += line;
  }
  return lines;
}

void check_secrets_are_kept(const AwkwardUser& user, std::vector<std::string> secrets) {
  namespace fs = std::filesystem;
  std::string seen = user.shown + command_lines_that_mention(user.folder());
  std::size_t keys = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(user.folder())) {
    const fs::path& file = entry.path();
    seen += file;
    const bool is_key = file.filename() == "key" || file.filename() == "identity";
    if (is_key || file.extension() == ".xnd") {
      CHECK_MESSAGE(entry.status().permissions() == fs::perms{0600}, file.string());
    } else if (entry.is_regular_file() && file.extension() != ".so") {
      seen += read_file(file);
    }
    if (!is_key) continue;
    const std::string text = read_file(file);
    secrets.emplace_back(trim(std::string_view(text).substr(text.find('\n'))));
    ++keys;
  }
  CHECK(keys == 4);  // the user's, the embedded depot's and two nodes'
  for (const std::string& secret : secrets) CHECK(!mentions(seen, secret.substr(0, 16)));
}

}  // namespace

TEST_CASE("the main commands take awkward paths, and show no key or token") {
  AwkwardUser user;
  const std::string values = ball_values({9, 9, 9});
  const std::string volume = user.write(".nrrd", nrrd_text("float", {9, 9, 9}, values));
  const std::string flow = user.write(".vti", steady_wind());
  const std::string seeds = user.write(".csv", "x,y,z\n3,4,1\n");
  const std::string view = user.write(".xml", R"(<visSpec><viewing_parameters>
      <viewport_transform width="16" height="16"/></viewing_parameters></visSpec>)");
  const std::string grid = user.path(".json");
  const std::string stored = user.path(".xnd");
  const std::string table = user.path("table.xnd");
  const std::string database = user.path(".sqlite");
  const std::string picture = user.path(".png");

  user.ok({"query", fmt::format("COPY (SELECT x, y FROM {}) TO {} (table => {})", quote_text(seeds),
                                quote_text(database), quote_text(AwkwardUser::name))});
  user.ok({"upload", database, "-o", table});
  user.ok({"query", "CREATE DATASET kept AS " + quote_text(table)});
  CHECK(user.ok({"query", "SELECT * FROM kept"}) == "x,y\n3,4\n");
  user.ok({"isosurface", volume, "--value", "0.5", "-o", user.path(".ply")});
  user.ok({"render", volume, view, "-o", picture});
  const std::vector<std::string> trace{"trace", flow,      "--seeds", seeds,   "--dt",
                                       "1",     "--steps", "2",       "--ends"};
  const std::string ends = user.ok(trace);
  CHECK(mentions(ends, "5.0,4.0,1.0"));

  user.ok({"grid", "up", "--local", "2", "--grid", grid, "--dir", user.path("depots"), "--plugins",
           user.path("plug-ins"), "--allow", user.path("temporary")});
  std::vector<std::string> on_grid = trace;
  on_grid.insert(on_grid.end(), {"--grid", grid});
  CHECK(user.ok(on_grid) == ends);
  CHECK(user.ok({"query", "SELECT sum(speed(x, y)) AS s FROM " + quote_text(seeds), "--plugin",
                 user.plugin(), "--grid", grid}) == "s\n5.0\n");
  user.ok({"upload", volume, "--grid", grid, "-o", stored});
  user.ok({"info", stored});
  user.ok({"render", stored, view, "-o", picture, "--explain"});
  user.ok({"render", stored, view, "-o", picture, "--profile", user.path("profile")});
  user.ok({"query", fmt::format("EXPLAIN ANALYZE SELECT * FROM blocks({})", quote_text(stored))});
  user.ok({"verify", stored});
  user.ok({"repair", stored, "--grid", grid});
  for (const char* copy : {"copy.nhdr", "copy.pvd"}) {
    user.ok({"download", stored, "-o", user.path(copy)});
    CHECK(user.ok({"info", user.path(copy)}) == user.ok({"info", volume}));
  }
  CHECK((read_file(user.path("copy.raw")) == values));
  user.ok({"rm", stored});
  CHECK(user.run({"render", stored, view, "-o", picture}).status == 1);
  CHECK(user.run({"grid", "status", "--grid", user.path("home") + "/identity"}).status == 1);

  check_secrets_are_kept(user, {exnode::read_exnode(stored).access.token.hex(),
                                exnode::read_exnode(table).access.token.hex()});
}

}  // namespace codims::testing
