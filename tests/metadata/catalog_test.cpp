#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <list>

#include "apps/standard/standard_registry.hpp"
#include "engine/catalog/absolute_paths.hpp"
#include "parser/parser.hpp"
#include "tests/metadata/outsider.hpp"
#include "tests/support/process.hpp"
#include "tests/support/session.hpp"

namespace codims::testing {
namespace {

namespace fs = std::filesystem;

Launch query_in(const Scratch& files, std::string_view folder, std::string text) {
  return {.arguments = {"query", "--threads", "1", std::move(text)},
          .environment = {{"CODIMS_HOME", files.path("new/home")}},
          .folder = files.path(folder)};
}

// With every form of name that could also be a stored one.
void check_ordinary_queries(Session& session, const Scratch& files) {
  session.set("file", files.write("t.csv", "a\n1\n2\n3\n"));
  session.set("many", 5);
  session.set("few", 2);
  CHECK(session.value("CREATE VIEW v AS SELECT a FROM read_csv(file) LIMIT many-few;"
                      "WITH w AS (SELECT * FROM v) SELECT sum(a) FROM w") == Value(6));
  session.run("DROP VIEW v");
  CHECK(session.warnings().empty());
}

void check_error(Session& session, std::string_view text, const char* part) {
  CHECK(session.error(text).c_str() == doctest::Contains(part));
}

// Root may write anywhere, so a test of permissions runs as someone else.
class Unprivileged {
 public:
  Unprivileged() { REQUIRE((getuid() != 0 || seteuid(65534) == 0)); }
  Unprivileged(const Unprivileged&) = delete;
  Unprivileged& operator=(const Unprivileged&) = delete;
  ~Unprivileged() { CHECK(seteuid(getuid()) == 0); }
};

}  // namespace

TEST_CASE("stored names mean the same files in another process and folder") {
  const Scratch files;
  files.write("it's/runs/a.csv", "v\n1\n");
  files.write("it's/b.csv", "v\n20\n");
  files.write("it's/work/c.csv", "v\n300\n");
  files.write("other/b.csv", "v\n4000\n");
  files.write("other/c.csv", "v\n0\n");
  Launch define = query_in(files, "it's/work", R"(
    CREATE DATASET d AS '../b.csv';
    CREATE PERSISTENT VIEW p AS SELECT 'c.csv' AS label, a.v + d.v + c.v + given.v AS total
      FROM read_csv('../runs/' || $run) a, d, 'c.csv', $file given)");
  define.arguments.insert(define.arguments.end(), {"-p", "run=a.csv", "-p", "file=c.csv"});
  REQUIRE(run_process(define).err == "");
  fs::rename(files.path("it's/work/c.csv"), files.path("it's/work/moved.csv"));

  Launch use = query_in(files, "other", "SELECT * FROM p");
  use.arguments.insert(use.arguments.end(), {"-p", "run=a.csv", "-p", "file=b.csv"});
  CHECK(run_process(use).err.c_str() == doctest::Contains("in the view \"p\""));
  fs::rename(files.path("it's/work/moved.csv"), files.path("it's/work/c.csv"));
  CHECK(run_process(use).out == "label,total\nc.csv,4321\n");

  for (const char* name : {"new/home", "new/home/catalog.db", "new/home/history.db"}) {
    CHECK((fs::status(files.path(name)).permissions() & ~fs::perms::owner_all) == fs::perms::none);
  }
}

TEST_CASE("only paths are made absolute, wherever they stand") {
  Registry registry = standard_registry();
  registry.add(ScalarProgram{{.name = "load", .arguments = {{"mode"}, {"path"}}}});
  registry.add(
      TableProgram{{.name = "pair", .options = {{"name"}, {"of", {}, {}, Option::table}}}});
  // Each @ is where the folder belongs.
  for (const std::string_view marked :
       {"SELECT 'a.csv', load('a.csv', '@a.csv') FROM '@a.csv', '/b.csv', read_csv('-')",
        "SELECT 1 FROM sqlite(table => 't', path => '@a.db'), pair('a', '@a.csv')",
        "WITH w AS (SELECT 1 FROM '@a.csv') VALUES ((SELECT 1 FROM '@b.csv')) UNION SELECT 1",
        "SELECT 1 FROM ('@a.csv' JOIN '@b.csv' ON 1 IN (SELECT 1 FROM '@c.csv')) WHERE x = 'd.csv'",
        "SELECT 1 FROM read_csv($folder || '/a.csv'), read_csv(coalesce($file, '@a.csv'))",
        "SELECT 1 FROM read_csv(CASE $x WHEN 'a' THEN '@a.csv' ELSE iif($y, '@b', '@c') END)",
        "BEGIN p PROCEDURE FOR i = 1 TO 2 DO SELECT a FROM '@a.csv' END p PROCEDURE"}) {
    std::string typed;
    std::string expected;
    for (const char c : marked) {
      if (c != '@') typed += c;
      expected += c == '@' ? (fs::current_path() / "").string() : std::string(1, c);
    }
    CHECK(with_absolute_paths(*parse_query(typed), registry) == expected);
  }
}

TEST_CASE("processes define names and run queries at the same time") {
  const Scratch files;
  files.write("t.csv", "a\n1\n2\n");
  std::list<Process> processes;
  for (int process = 0; process < 6; ++process) {
    std::string script;
    for (int view = 0; view < 3; ++view) {
      script += fmt::format(
          "CREATE PERSISTENT VIEW v{0}_{1} AS SELECT sum(a) AS s FROM 't.csv'; "
          "SELECT s FROM v{0}_{1};",
          process, view);
    }
    processes.emplace_back(query_in(files, "", script + "CREATE DATASET contested AS 't.csv'"));
  }
  int winners = 0;
  for (Process& process : processes) {
    const Finished finished = process.wait();
    CHECK(std::count(finished.out.begin(), finished.out.end(), '3') == 3);
    winners += finished.status == 0 ? 1 : 0;
    if (finished.status != 0) CHECK(finished.err.c_str() == doctest::Contains("already exists"));
  }
  CHECK(winners == 1);
  Session session(1, {}, files.path("new/home"));
  CHECK(session.value("SELECT count(*) FROM codims_views") == Value(18));
  CHECK(session.value("SELECT high FROM codims_statistics") == Value(2.0));
  CHECK(run_outside(files.path("new/home/history.db"), "PRAGMA integrity_check") == "ok");
}

TEST_CASE("a run that only explains stores nothing") {
  Session session;
  session.run("CREATE PERSISTENT VIEW kept AS SELECT 1 AS a");
  session.control().run(
      "DROP VIEW kept; CREATE PERSISTENT VIEW tried AS SELECT 2 AS b; SELECT b FROM tried",
      {.explain = true});
  CHECK(!session.plan().empty());
  CHECK(session.value("SELECT name FROM codims_views") == Value("kept"));
  check_error(session, "SELECT * FROM tried", "no view or data set is named");
}

TEST_CASE("a catalog in trouble stops only the statements that need it") {
  const Scratch files;
  const std::string home = files.path("home");
  const std::string catalog = home + "/catalog.db";
  const std::string history = home + "/history.db";
  Session(1, {}, home).run("CREATE PERSISTENT VIEW kept AS SELECT 1 AS a; SELECT 1");
  const std::string sound = read_file(catalog);
  const char* create = "CREATE PERSISTENT VIEW more AS SELECT 2";
  Session session(1, {}, home);

  SUBCASE("locked") {
    {
      const Outsider on_catalog(catalog, "BEGIN EXCLUSIVE");
      const Outsider on_history(history, "BEGIN EXCLUSIVE");
      check_ordinary_queries(session, files);
    }
    session.run("SELECT 2");
    CHECK(session.value("SELECT count(*) FROM codims_jobs") == Value(3));
  }
  SUBCASE("with damaged definitions") {
    for (const std::string& bytes : {std::string(5000, 'x'), sound.substr(0, 5000)}) {
      files.write("home/catalog.db", bytes);
      check_ordinary_queries(session, files);
      check_error(session, "SELECT * FROM kept", "catalog.db\": it is damaged");
      check_error(session, create, "catalog.db\": it is damaged");
      CHECK(session.value("SELECT count(*) > 1 FROM codims_jobs") == Value(true));
      CHECK(read_file(catalog) == bytes);
    }
  }
  SUBCASE("with a damaged history") {
    files.write("home/history.db", std::string(5000, 'x'));
    check_ordinary_queries(session, files);
    CHECK(session.value("SELECT a FROM kept") == Value(1));
    CHECK(session.value("SELECT count(*) FROM codims_jobs") == Value(2));
    CHECK(read_file(history + ".damaged") == std::string(5000, 'x'));
  }
  SUBCASE("of a newer version") {
    for (const std::string& file : {catalog, history}) run_outside(file, "PRAGMA user_version = 9");
    const std::string before = read_file(catalog) + read_file(history);
    check_ordinary_queries(session, files);
    CHECK(session.value("SELECT a FROM kept") == Value(1));
    check_error(session, "DROP VIEW kept", "has version 9");
    CHECK(read_file(catalog) + read_file(history) == before);
  }
  SUBCASE("with definitions that were edited") {
    run_outside(catalog,
                "INSERT INTO definitions VALUES ('cut', 'view', 'SELECT (1 +', ''),"
                "('a', 'view', 'SELECT * FROM b', ''), ('b', 'view', 'SELECT * FROM a', '')");
    check_error(session, "SELECT * FROM cut", "the persistent view \"cut\" is no valid query");
    check_error(session, "SELECT * FROM a", "the view \"a\" is defined by itself");
    CHECK(session.value("DROP VIEW cut; SELECT count(*) FROM codims_views") == Value(3));
  }
  SUBCASE("that is a pipe") {
    fs::remove(history);
    REQUIRE(mkfifo(history.c_str(), 0600) == 0);
    check_ordinary_queries(session, files);
    check_error(session, "SELECT * FROM codims_jobs", "it is not a regular file");
  }
}

TEST_CASE("a home that is read-only or cannot be made stops no ordinary query") {
  const Unprivileged user;
  const Scratch files;
  const std::string home = files.path("home");
  Session(1, {}, home).run("CREATE PERSISTENT VIEW kept AS SELECT 1 AS a; SELECT 1");
  for (const auto& file : fs::directory_iterator(home))
    fs::permissions(file, fs::perms::owner_read);
  fs::permissions(home, fs::perms::owner_write, fs::perm_options::remove);

  for (const std::string& folder : {home, home + "/missing", files.path("t.csv"), std::string()}) {
    INFO(folder);
    Session session(1, {}, folder);
    check_ordinary_queries(session, files);
    check_error(session, "CREATE PERSISTENT VIEW more AS SELECT 2", "set CODIMS_HOME");
    CHECK(session.value("SELECT count(*) FROM codims_views") == Value(folder == home ? 1 : 0));
  }
  fs::permissions(home, fs::perms::owner_all);
}

}  // namespace codims::testing
