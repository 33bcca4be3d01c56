#include <doctest/doctest.h>
#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "apps/rendering/render_query.hpp"
#include "tests/rendering/studio.hpp"

namespace codims::testing {
namespace {

std::set<std::string> names_in(const Scratch& folder) {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    names.insert(entry.path().filename());
  }
  return names;
}

std::string render_to(const std::string& path, const Options& options) {
  return fmt::format("COPY ({}) TO '{}'", render_query(options), path);
}

struct Film : Studio {
  VolumeFile ramp = {{5, 5, 5}, [](Vec3 p) { return p.x * p.z; }};
  std::string series = write_series({{0, ramp}, {0.5, ramp}, {12, ramp}});
  std::string view = write(Shot{.viewport = "width='37' height='21'"});
  Scratch out;
};

TEST_CASE_FIXTURE(Film, "a PNG file holds the picture's pixels") {
  const std::string volume = write(ramp);
  for (const char* size :
       {"width='1' height='1'", "width='37' height='21'", "width='700' height='500'"}) {
    const std::string sized = write(Shot{.viewport = size});
    session.run(render_to(out.path("a.png"), {{"data", volume}, {"view", sized}}));
    CHECK(largest_difference(Picture::read_png(out.path("a.png")), render(volume, sized)) == 0);
  }
}

TEST_CASE_FIXTURE(Film, "times and frames expand in the path") {
  session.run(render_to(out.path("t{time}.png"), {{"data", series}, {"view", view}}));
  session.run(render_to(out.path("f{frame:02}.png"),
                        {{"data", series}, {"view", view}, {"orbit", 2}, {"time", 0.5}}));
  CHECK(names_in(out) ==
        std::set<std::string>{"t0.png", "t0.5.png", "t12.png", "f00.png", "f01.png"});
  CHECK(read_file(out.path("f00.png")) == read_file(out.path("t0.5.png")));
}

TEST_CASE_FIXTURE(Film, "a failed job leaves earlier files as they were") {
  const std::string earlier = out.write("0.png", "earlier");
  const auto check_failure = [&](const std::string& query, const char* cause) {
    const std::string message = session.error(query);
    CAPTURE(message);
    CHECK(message.find(cause) != std::string::npos);
    CHECK(read_file(earlier) == "earlier");
    CHECK(names_in(out).size() == 1);
  };
  const std::string whole = read_file(write(ramp));
  const std::string cut_short = folder.write("short.nrrd", whole.substr(0, whole.size() - 9));
  const std::string misspelled = folder.write("bad.xml", "<visSpec><raycastin/></visSpec>");
  check_failure(render_to(earlier, {{"data", "absent.nrrd"}}), "absent.nrrd");
  check_failure(render_to(earlier, {{"data", cut_short}}), "short.nrrd");
  check_failure(render_to(earlier, {{"data", series}, {"view", misspelled}}), "\"raycasting\"");
  check_failure(render_to(earlier, {{"data", series}, {"field", "haet"}}), "\"heat\"");
  check_failure(render_to(earlier, {{"data", series}, {"view", view}}), "{time}");
  check_failure(render_to(earlier, {{"data", series}, {"time", 3.0}}), "no rows");
  check_failure(render_to(out.path("{tiem}.png"), {{"data", series}}), "\"time\"");

  // By then the first picture has been made.
  folder.write("3.vti", "<VTKFile");
  const std::string complete = write(Shot{
      "position='9 9 9' look_at='0 0 0'",
      "<color_scheme><stop value='0' rgb='1 1 1'/></color_scheme><interval_range opacity='1'/>"});
  check_failure(render_to(out.path("{time}.png"), {{"data", series}, {"view", complete}}), "3.vti");
}

}  // namespace
}  // namespace codims::testing
