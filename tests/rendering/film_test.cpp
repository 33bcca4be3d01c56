#include <doctest/doctest.h>

#include <filesystem>

#include "tests/rendering/studio.hpp"
#include "tests/support/process.hpp"

namespace codims::testing {
namespace {

struct FilmSet {
  Finished shoot(const std::string& path_variable = {}) const {
    Launch launch = {{"render", volume, view, "--orbit", "6", "-o", film}};
    if (!path_variable.empty()) launch.environment["PATH"] = path_variable;
    return run_process(launch);
  }

  Studio studio;
  std::string volume = studio.write(VolumeFile{cube, [](Vec3 p) { return p.x; }});
  std::string view =
      studio.write(Shot{"", "<color_scheme name='gray'/><interval_range opacity='1'/>", "",
                        "width='65' height='47'"});
  std::string film = studio.folder.write("film.mp4", "earlier");
};

TEST_CASE("a film holds the frames in order") {
  if (run_process({{"-c", "command -v ffmpeg"}, "sh"}).status != 0) {
    MESSAGE("skipped: ffmpeg is not installed");
    return;
  }
  const FilmSet set;
  const Finished finished = set.shoot();
  REQUIRE_MESSAGE(finished.status == 0, finished.err);
  const Scratch& folder = set.studio.folder;
  REQUIRE(run_process({{"-i", set.film, "-vf", "format=rgb24,crop=65:47:0:0", "-start_number", "0",
                        folder.path("%d.ppm")},
                       "ffmpeg"})
              .status == 0);
  REQUIRE(
      run_codims({"render", set.volume, set.view, "--orbit", "6", "-o", folder.path("{frame}.png")})
          .status == 0);
  for (const std::string frame : {"0", "1", "2", "3", "4", "5"}) {
    CHECK(psnr(Picture::read_ppm(folder.path(frame + ".ppm")),
               Picture::read_png(folder.path(frame + ".png"))) > 30);
  }
  CHECK(!std::filesystem::exists(folder.path("6.ppm")));
}

TEST_CASE("without a working ffmpeg there is a clear error, and an earlier film stays") {
  const FilmSet set;
  const Scratch programs;
  const Finished missing = set.shoot(programs.path());
  CHECK(missing.status == 1);
  CHECK(missing.err.find("needs ffmpeg, which is not installed") != std::string::npos);

  std::filesystem::permissions(
      programs.write("ffmpeg", "#!/bin/sh\necho half; echo no encoder >&2; exit 1\n"),
      std::filesystem::perms::owner_all);
  const Finished broken = set.shoot(programs.path());
  CHECK(broken.status == 1);
  CHECK(broken.err.find("no encoder") != std::string::npos);
  CHECK(read_file(set.film) == "earlier");
}

}  // namespace
}  // namespace codims::testing
