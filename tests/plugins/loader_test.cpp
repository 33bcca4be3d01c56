#include <doctest/doctest.h>

#include <filesystem>

#include "tests/plugins/examples.hpp"

namespace codims::testing {
namespace {

using doctest::Contains;
using doctest::String;

String failure_of(const std::string& query, const std::string& fault = {}) {
  const Finished run =
      run_process({.arguments = {"query", query}, .environment = {{"FAULT", fault}}});
  CHECK(run.status == 1);
  return run.err.c_str();
}

std::string load(const std::string& name) { return "LOAD '" + PluginBuild().library(name) + "'; "; }

}  // namespace

TEST_CASE("LOAD takes a path from the current folder, and may be repeated") {
  const Finished run = run_process(
      {.arguments = {"query", "LOAD 'speed.so'; LOAD './speed.so'; SELECT speed(6, 8) AS s"},
       .folder = PluginBuild().folder});
  CHECK(run.out == "s\n10.0\n");
}

TEST_CASE("a plug-in's functions have help, and are offered for a slip") {
  const Finished run = run_codims({"functions", "rms", "--plugin", PluginBuild().library("rms")});
  CHECK(run.out == "rms(x REAL) -> REAL\n  The root of the mean square. From the plug-in rms.\n");
  CHECK(failure_of(load("speed") + "SELECT sped(1, 2)") ==
        Contains("did you mean \"speed\"? It comes from the plug-in speed."));
}

TEST_CASE("a library that cannot be used is refused with what to do") {
  const String other = failure_of(load("other_version"));
  CHECK(other == Contains("it was built for interface version 9999"));
  CHECK(other == Contains("hint: build it again"));

  const String unresolved = failure_of(load("unresolved"));
  CHECK(unresolved == Contains("function_that_nothing_defines"));
  CHECK(unresolved == Contains("hint: build it again"));

  CHECK(failure_of(load("../core/libcodims_core")) == Contains("it is not a CoDIMS plug-in"));
  CHECK(failure_of(load("missing")) == Contains("No such file"));
  CHECK(failure_of(load("faulty"), "install") == Contains("faulty.so\": planned fault"));
  CHECK(failure_of(load("faulty"), "install with an int") == Contains("faulty.so\": it threw"));
}

TEST_CASE("a second library with a plug-in's name is not passed over in silence") {
  const Scratch scratch;
  std::filesystem::copy(PluginBuild().library("speed"), scratch.path("copy.so"));
  CHECK(failure_of(load("speed") + "LOAD '" + scratch.path("copy.so") + "'") ==
        Contains("another library with the name speed is loaded"));
}

TEST_CASE("whatever a plug-in throws, and wherever, becomes an error that names it") {
  const std::string join =
      "SELECT 1 FROM range(900) a (i), range(900) b (j) WHERE faulty_test(i, j)";
  const std::string copy = "COPY (SELECT 1) TO 'never.faulty'";
  const std::vector<std::pair<std::string, std::string>> queries{
      {"bind scalar", "SELECT faulty_test(1, 2)"},
      {"kernel", "SELECT faulty_test(n, n) FROM faulty_rows()"},
      {"index", join},
      {"probe", join},
      {"bind table", "SELECT * FROM faulty_rows()"},
      {"push", "SELECT * FROM faulty_rows() WHERE n > 0"},
      {"open", "SELECT * FROM faulty_rows()"},
      {"scan", "SELECT * FROM faulty_rows()"},
      {"add", "SELECT faulty_sum(1)"},
      {"results", "SELECT faulty_sum(1)"},
      {"write", copy},
      {"finish", copy},
      {"rewrite", "SELECT 1"},
      {"read", "SELECT * FROM points('any.faulty')"}};
  for (const auto& entry : queries) {
    INFO(entry.first);
    const std::string query = load("faulty") + entry.second;
    CHECK(failure_of(query, entry.first) ==
          Contains("of the plug-in faulty failed: planned fault"));
    CHECK(failure_of(query, entry.first + " with an int") == Contains("of the plug-in faulty"));
  }
}

}  // namespace codims::testing
