#include <doctest/doctest.h>

#include <filesystem>

#include "tests/plugins/examples.hpp"

namespace codims::testing {
namespace {

void run_cmake(std::vector<std::string> arguments) {
  const Finished run = Process({std::move(arguments), CODIMS_CMAKE}).wait(900);
  INFO(run.out, run.err);
  REQUIRE(run.status == 0);
}

PluginBuild build_against(const std::string& prefix, const std::string& source) {
  const std::string folder = source + "/build";
  run_cmake({"-S", source, "-B", folder, "-G", "Ninja", "-DCMAKE_PREFIX_PATH=" + prefix,
             "-DCMAKE_BUILD_TYPE=None", std::string("-DCMAKE_CXX_COMPILER=") + CODIMS_COMPILER});
  run_cmake({"--build", folder, "--parallel", "2"});
  return {prefix + "/bin/codims", folder};
}

}  // namespace

TEST_CASE("the examples build against an installed copy that has been moved" *
          doctest::test_suite("slow")) {
  const Scratch scratch;
  const std::string prefix = scratch.path("moved here");
  run_cmake({"--install", CODIMS_BUILD_DIR, "--prefix", scratch.path("installed")});
  std::filesystem::rename(scratch.path("installed"), prefix);
  std::filesystem::copy(source_path("examples/plugins"), scratch.path("examples"),
                        std::filesystem::copy_options::recursive);

  const Finished libraries = run_process({{prefix + "/bin/codims"}, "ldd"});
  CHECK(libraries.out.find("libcodims_core.so => " + prefix) != std::string::npos);

  check_first_operator(build_against(prefix, scratch.path("examples/first")));
  const PluginBuild examples = build_against(prefix, scratch.path("examples"));
  check_starters(examples);
#ifdef CODIMS_WITH_TRACING
  check_inertial_particles(examples);
#endif
}

}  // namespace codims::testing
