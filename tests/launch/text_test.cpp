#include <doctest/doctest.h>

#include <codims/error.hpp>
#include <random>

#include "engine/launch/hosts.hpp"
#include "engine/launch/shell.hpp"
#include "tests/launch/test_grid.hpp"
#include "tests/support/repeat.hpp"

namespace codims::testing {
namespace {

using Words = std::vector<std::string>;

TEST_CASE("any text reaches a program through /bin/sh unchanged") {
  std::mt19937 random(7);
  const std::string_view letters = "a '\"\\$`;&|<>()*?[]{}~#!%\n\t-=\xC3\xA9\xFF";
  Words words;
  std::string quoted;
  std::string expected;
  for (int i = 0; i < 300; ++i) {
    std::string& word = words.emplace_back(random() % 12, ' ');
    for (char& letter : word) letter = letters[random() % letters.size()];
    quoted += " " + shell_word(word);
    expected += word + "/";
  }
  CHECK(run_program({{"/bin/sh"}, std::chrono::seconds(60), "printf '%s/'" + quoted}).out ==
        expected);
  CHECK(split_words(quoted) == words);
}

TEST_CASE("options split as in a shell, and nothing is expanded") {
  CHECK(split_words(R"( -i "my \"key\"" -o A='b c' d\ e '' $X * "a\b")") ==
        Words{"-i", "my \"key\"", "-o", "A=b c", "d e", "", "$X", "*", "a\\b"});
  CHECK_THROWS_WITH(split_words("-i 'a"), "a quote is not closed in the options: -i 'a");
}

TEST_CASE("a program that is missing, fails or overruns says so") {
  const std::chrono::seconds limit(60);
  CHECK(run_program({{"no-such-program"}, limit}).complaint ==
        "cannot run no-such-program: No such file or directory");
  CHECK(run_program({{"sh", "-c", "exit 3"}, limit}).complaint == "sh ended with status 3");
  CHECK(run_program({{"sleep", "600"}, {}}).complaint == "sleep did not finish within 0 s");
}

TEST_CASE("hosts come from a list or from a file") {
  const Words hosts{"a", "ann@b.example:2222", "[::1]"};
  CHECK(read_hosts("a, ann@b.example:2222 [::1],") == hosts);
  const Scratch scratch;
  const std::string text = "# cluster\r\n\r\na slots=4\r\n ann@b.example:2222 # new\r\n[::1]";
  std::string wide = "\xFF\xFE";
  for (const char letter : text) wide += {letter, '\0'};
  for (const std::string& saved : {text, "\xEF\xBB\xBF" + text, wide}) {
    CHECK(read_hosts(scratch.write("hosts", saved)) == hosts);
  }
  for (const char* wrong :
       {"", ",", "-oProxyCommand=x", "u@-x", "a;b", "$(a)", "n[1-3]", "@a", "a 4"}) {
    CAPTURE(wrong);
    CHECK_THROWS_AS(read_hosts(wrong), Error);
  }
}

TEST_CASE("loopback addresses are told from others") {
  for (const char* host : {"localhost", "127.0.0.1", "127.0.1.1", "[::1]"})
    CHECK(is_loopback(host));
  for (const char* host : {"0.0.0.0", "198.51.100.7", "[2001:db8::1]"}) CHECK(!is_loopback(host));
}

TEST_CASE("a grid file keeps all that it is given") {
  const Scratch scratch;
  const LaunchNotes notes{{"folder", awkward_name}};
  const PublicKey key{{1, 2, 3}};
  GridFile{{{"a", key, "h:1", notes}}, {{"id", "7"}}, {{"b", notes}}, {key}}.write(
      scratch.path("g"));
  const GridFile grid = GridFile::read(scratch.path("g"));
  CHECK(grid.nodes.at(0).key == key);
  CHECK(grid.nodes.at(0).launch == notes);
  CHECK(grid.launch.at("id") == "7");
  CHECK(grid.starting.at(0).launch == notes);
  CHECK(grid.members == std::set{key});
}

TEST_CASE("a grid file is read as Windows saves it, and refused past the limit on nodes") {
  const Scratch scratch;
  std::string wide = "\xFF\xFE";
  for (const char letter :
       std::string(R"({"codims_grid": 1, "nodes": [], "launch": {"id": "7"}})")) {
    wide += {letter, '\0'};
  }
  CHECK(GridFile::read(scratch.write("wide", wide)).launch.at("id") == "7");
  const std::string crowd = scratch.write("crowd", R"({"nodes": [)" + repeat("{},", 1'000'000));
  CHECK_THROWS_WITH(GridFile::read(crowd), doctest::Contains("at most 10000 nodes"));
}

}  // namespace
}  // namespace codims::testing
