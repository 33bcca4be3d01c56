#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/cli/checks.hpp"

namespace codims::testing {
namespace {

std::ptrdiff_t files_in(const Scratch& scratch) {
  return std::distance(std::filesystem::directory_iterator(scratch.path()), {});
}

// In the script, "$0" is codims and "$1" the query.
Finished run_bash(const std::string& script, const std::string& query) {
  return run_process({{"-o", "pipefail", "-c", script, codims_path(), query}, "bash"});
}

}  // namespace

TEST_CASE("a pipe gets CSV with a header, empty cells for NULL, and reals that read back") {
  const Finished run =
      run_bash(R"("$0" query "$1" | cat)", "SELECT 0.1 + 0.2 AS r, NULL AS n, 'a,\"b' AS t");
  CHECK(run.status == 0);
  CHECK(run.out == "r,n,t\n0.30000000000000004,,\"a,\"\"b\"\n");
  CHECK(run.err == "");
}

TEST_CASE("a terminal gets a table") {
  const Finished run = run_process(
      {.arguments = {"query", "SELECT 7 AS seven, 'a\033b' AS t"}, .on_terminal = true});
  check_has(run.out, "seven  t\r\n-----  ------\r\n    7  a\\x1bb\r\n(1 row)\r\n");
}

TEST_CASE("a query comes from an argument, a file or standard input") {
  const Scratch scratch;
  const std::string query = "-- a comment\nSELECT $a-b AS n";
  const std::string file = scratch.write("q.sql", "\xEF\xBB\xBF-- é\r\nSELECT $a_b AS n;\r\n");
  CHECK(run_codims({"query", query, "-p", "a-b=3"}).out == "n\n3\n");
  CHECK(run_codims({"query", "-p", "a-b=3", "--", query}).out == "n\n3\n");
  CHECK(run_codims({"query", "-f", file, "-p", "a-b=3"}).out == "n\n3\n");
  CHECK(run_codims({"query", "-p", "a-b=3"}, query).out == "n\n3\n");
}

TEST_CASE("a failed job has status 1, and its message is on standard error") {
  const Finished run = run_codims({"query", "SELECT sqr(2)"});
  check_fails(run, 1, "  1 | SELECT sqr(2)\n    |        ^^^\nhint: did you mean \"sqrt\"?");
  CHECK(run.out == "");
  check_fails(run_codims({"info", "missing.vtu"}), 1, "missing.vtu");
}

TEST_CASE("a wrong call has status 2") {
  check_fails(run_codims({"qeury"}), 2, "did you mean \"query\"?");
  check_fails(run_codims({"query", "SELECT 1", "--thread", "1"}), 2, "\"--threads\"?");
  check_fails(run_codims({"query", "SELECT 1", "--threads", "0"}), 2, "--threads takes");
  check_fails(run_codims({"query", "SELECT 1", "--memory", "lots"}), 2, "such as 500M");
  check_fails(run_codims({"query", "SELECT 1", "-p", "dt"}), 2, "NAME=VALUE");
  check_fails(run_codims({"query", "SELECT 1", "-o", "a.xyz"}), 2, "names no known format");
  check_fails(run_codims({"query", "SELECT", "1"}), 2, "one argument too many");
  check_fails(run_codims({"info"}), 2, "DATA");
  CHECK(run_codims({"--help"}).status == 0);
}

TEST_CASE("a warning leaves the result and the status alone") {
  const Finished run = run_codims({"query", "SELECT 1 AS n", "-p", "dt=1"});
  CHECK(run.status == 0);
  CHECK(run.out == "n\n1\n");
  CHECK(run.err == "warning: nothing read the parameter \"dt\"\n");
}

TEST_CASE("a failure after many rows leaves an earlier output as it was") {
  for (const char* name : {"out.csv", "out.jsonl", "out.npy"}) {
    const Scratch scratch;
    const std::string path = scratch.write(name, "earlier");
    const std::string query = "SELECT 9223372036854575807 + i AS n FROM range(300000) t (i)";
    check_fails(run_codims({"query", query, "-o", path}), 1, "overflow");
    CHECK(read_file(path) == "earlier");
    CHECK(files_in(scratch) == 1);
  }
}

TEST_CASE("a query that would pass --memory fails and says so") {
  const std::string query = "SELECT i FROM range(1000000000) t (i) ORDER BY -i";
  check_fails(run_codims({"query", query, "--memory", "64M"}), 1, "--memory");
}

TEST_CASE("--explain shows the text and the plan, and runs nothing") {
  const Scratch scratch;
  const Finished run =
      run_codims({"query", endless_query, "--explain", "-o", scratch.path("a.csv")});
  CHECK(run.status == 0);
  CHECK(run.out.starts_with(endless_query + "\n\n"));
  check_has(run.out.substr(endless_query.size()), "range");
  CHECK(files_in(scratch) == 0);
}

TEST_CASE("--profile writes JSON with an entry for each query") {
  const Scratch scratch;
  const std::string path = scratch.path("profile.json");
  const std::string quoted = "SELECT '\"\\' AS t";
  const std::string script = quoted + "; SELECT i FROM range(1234) t (i) WHERE i % 2 = 0";
  REQUIRE(run_codims({"query", script, "--profile", path}).status == 0);
  const auto profile = nlohmann::json::parse(read_file(path));
  CHECK(profile.at("version") == 1);
  REQUIRE(profile.at("statements").size() == 2);
  check_has(profile["statements"][0].dump(), nlohmann::json(quoted).dump());
  check_has(profile["statements"][1].dump(), "\"rows\":617");
}

TEST_CASE("a closed pipe ends the query quietly, and leaves no draft behind") {
  const Scratch scratch;
  const Finished run =
      run_bash(R"("$0" query "$1" --profile )" + scratch.path("p.json") + " | head -2",
               "SELECT i FROM range(10000000000000) t (i)");
  CHECK(run.out == "i\n0\n");
  CHECK(run.err == "");
  CHECK(run.status == 128 + SIGPIPE);
  CHECK(files_in(scratch) == 0);
}

TEST_CASE("a full disk is a failed job") {
  check_fails(run_bash(R"("$0" query "$1" > /dev/full)", "SELECT 1"), 1, "No space left");
}

static bool has_file_open(const Process& process, const Scratch& in) {
  const std::string folder = std::filesystem::canonical(in.path());
  const std::filesystem::directory_iterator files("/proc/" + std::to_string(process.pid()) + "/fd");
  return std::any_of(begin(files), end(files), [&](const std::filesystem::path& file) {
    std::error_code closed;
    return std::filesystem::read_symlink(file, closed).string().starts_with(folder + "/");
  });
}

TEST_CASE("a signal cancels the query, keeps an earlier output, and is passed on") {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const Scratch scratch;
    const std::string path = scratch.write("out.csv", "earlier");
    Process job({{"query", endless_query, "--threads", "1", "-o", path}});
    REQUIRE(eventually([&] { return has_file_open(job, scratch); }));
    job.signal(signal);
    check_fails(job.wait(), 128 + signal, "cancelled");
    CHECK(read_file(path) == "earlier");
    CHECK(files_in(scratch) == 1);
  }
}

}  // namespace codims::testing
