#include <fmt/core.h>
#include <sqlite3.h>

#include <filesystem>
#include <numeric>
#include <random>

#include "tests/support/session.hpp"
#include "tests/wrappers/support.hpp"

namespace codims::testing {
namespace {

using Lines = std::vector<std::string>;

// Runs SQL in SQLite itself, and returns the first value of each row.
Lines in_sqlite(const std::string& path, const std::string& sql) {
  sqlite3* database = nullptr;
  sqlite3_open(path.c_str(), &database);
  Lines lines;
  const auto keep = [](void* out, int, char** values, char**) {
    static_cast<Lines*>(out)->emplace_back(values[0] == nullptr ? "NULL" : values[0]);
    return 0;
  };
  const int status = sqlite3_exec(database, sql.c_str(), keep, &lines, nullptr);
  CHECK_MESSAGE(status == SQLITE_OK, std::string(sqlite3_errmsg(database)));
  sqlite3_close(database);
  return lines;
}

}  // namespace

TEST_CASE("a SQLite column takes the type that holds all its values") {
  const Scratch scratch;
  const std::string path = scratch.path("a.db");
  in_sqlite(path,
            "CREATE TABLE \"a \"\"b\" (i INTEGER, r INT, n, t REAL, b BOOL, \"x\"\"y\" BLOB);"
            "INSERT INTO \"a \"\"b\" VALUES (1, 1, 1, 0.1, 1, x'00'), ('', 2.5, 2, 'high', 0, 1)");
  Session session;
  CHECK(session.run(fmt::format("SELECT i, r, n, t, b FROM '{}'", path)).lines() ==
        Lines{"1 1.0 1 0.1 true", "NULL 2.5 2 high false"});
  CHECK(session.value(fmt::format("SELECT n FROM '{}' WHERE i IS NULL", path)) == Value(2));
  check_mentions(session.error(fmt::format("SELECT * FROM '{}'", path)), "holds a blob");
}

TEST_CASE("a late value of another type is reported, even where a condition would hide it") {
  const Scratch scratch;
  const std::string path = scratch.path("a.db");
  in_sqlite(path,
            "CREATE TABLE t (n INTEGER); WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 "
            "FROM r WHERE i < 30000) INSERT INTO t SELECT i FROM r; INSERT INTO t VALUES ('3 m')");
  Session session;
  check_mentions(session.error(fmt::format("SELECT count(*) FROM '{}' WHERE n < 5", path)),
                 "is INTEGER, but it holds \"3 m\"");
  CHECK(session.value(fmt::format(
            "SELECT count(*) FROM sqlite('{}', 't', check_all => true) WHERE n LIKE '%m'", path)) ==
        Value(1));
}

TEST_CASE("conditions mean the same when SQLite tests them") {
  const Scratch scratch;
  const std::string path = scratch.path("a.db");
  in_sqlite(path,
            "CREATE TABLE t (i INTEGER, r REAL, t TEXT COLLATE NOCASE, m); CREATE INDEX i ON t (i);"
            "INSERT INTO t VALUES (1, 1, 'a', 1), (2, 1.5, 'A', '1'), (NULL, NULL, NULL, NULL),"
            "('', '', '', 'b'), (9007199254740993, -1, 'B', 10), (-1, 9e999, '1', 2)");
  const Lines tests = {"i = 1",         "1 < i",           "i >= 1.5",
                       "i IN (1, 2)",   "i NOT IN (1, 2)", "i = 9007199254740992.0",
                       "i IS NULL",     "r IS NOT NULL",   "r BETWEEN 1 AND 2",
                       "r <> 1",        "t = 'a'",         "t <> 'a'",
                       "t < 'a'",       "t IS NULL",       "t = 'x'' OR ''1''=''1'",
                       "m = '1'",       "m < '2'",         "NOT (t >= 'B')",
                       "i IN (1, NULL)"};
  Session session;
  std::mt19937 random(2);
  for (int round = 0; round < 300; ++round) {
    const std::string condition =
        fmt::format("{} {} {}", tests[random() % tests.size()], round % 2 == 0 ? "OR" : "AND",
                    tests[random() % tests.size()]);
    INFO(condition);
    const auto rows = [&](std::string_view limit) {
      return session
          .run(fmt::format("SELECT * FROM (SELECT * FROM '{}' {}) WHERE {} ORDER BY i, t", path,
                           limit, condition))
          .lines();
    };
    CHECK(rows("") == rows("LIMIT 100"));  // no condition passes a LIMIT
  }
}

TEST_CASE("writing a table leaves the others, and may read from them") {
  const Scratch scratch;
  const std::string path = scratch.path("a.sqlite");
  Session session;
  session.run(fmt::format(
      "COPY (SELECT i, vec3(i, 0.5, 0) AS point, '' AS i, i = 1 AS one FROM range(10000)) "
      "TO '{0}';"
      "COPY (SELECT 1 AS old) TO '{0}' (table => 'a \"b');"
      "COPY (SELECT x + y AS n FROM sqlite('{0}', 'result') LIMIT 2) TO '{0}' (table => 'a \"b')",
      path));
  CHECK(in_sqlite(path, "SELECT sum(i) || ' ' || count(i_2) || ' ' || sum(one) FROM result") ==
        Lines{"49995000 10000 1"});
  CHECK(in_sqlite(path, "SELECT n FROM \"a \"\"b\"") == Lines{"0.5", "1.5"});
  check_mentions(session.error(fmt::format("SELECT * FROM '{}'", path)),
                 "several tables: a \"b, result");
  check_mentions(session.error(fmt::format("SELECT * FROM sqlite('{}', 'reslt')", path)),
                 "did you mean \"result\"");
}

TEST_CASE("a file that is not a database is neither made by reading nor replaced by writing") {
  const Scratch scratch;
  Session session;
  check_mentions(session.error(fmt::format("SELECT * FROM '{}'", scratch.path("gone.db"))),
                 "No such file");
  CHECK(!std::filesystem::exists(scratch.path("gone.db")));
  const std::string path = scratch.write("notes.db", "these are my notes");
  check_mentions(session.error(fmt::format("COPY (SELECT 1) TO '{}'", path)), "not a database");
  CHECK(read_file(path) == "these are my notes");
}

TEST_CASE("reading a database in WAL mode leaves no file, and needs no right to write") {
  namespace fs = std::filesystem;
  const Scratch scratch;
  const std::string path = scratch.path("a %41?#.db");
  in_sqlite(path, "PRAGMA journal_mode = WAL; CREATE TABLE t (n); INSERT INTO t VALUES (7)");
  const std::string bytes = read_file(path);
  for (const fs::perms folder_mode : {fs::perms{0500}, fs::perms{0700}}) {
    fs::permissions(scratch.path(), folder_mode);
    CHECK(Session().value(fmt::format("SELECT n FROM '{}'", path)) == Value(7));
    CHECK(std::distance(fs::directory_iterator(scratch.path()), {}) == 1);
  }
  CHECK((read_file(path) == bytes));
}

TEST_CASE("a journal cannot have a reader delete the file that it names") {
  const Scratch scratch;
  const std::string path = scratch.path("a.db");
  in_sqlite(path, "CREATE TABLE t (n)");
  const std::string other = scratch.write("other", "kept");
  const auto big_endian = [](std::size_t number) {
    return std::string{char(number >> 24), char(number >> 16), char(number >> 8), char(number)};
  };
  const std::string mark = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7";
  scratch.write("a.db-journal", mark + std::string(1016, 0) + other + big_endian(other.size()) +
                                    big_endian(std::accumulate(other.begin(), other.end(), 0)) +
                                    mark);
  check_mentions(Session().error(fmt::format("SELECT * FROM '{}'", path)), "a program ended");
  CHECK(read_file(other) == "kept");
}

TEST_CASE("a new database does not take on the log that a deleted one left") {
  const Scratch scratch;
  const std::string path = scratch.path("a.db");
  sqlite3* earlier = nullptr;
  sqlite3_open(path.c_str(), &earlier);
  sqlite3_db_config(earlier, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  sqlite3_exec(earlier,
               "PRAGMA journal_mode = WAL; CREATE TABLE result (n); INSERT INTO result VALUES (1)",
               nullptr, nullptr, nullptr);
  sqlite3_close(earlier);
  REQUIRE(std::filesystem::file_size(path + "-wal") > 0);
  std::filesystem::remove(path);
  Session().run(fmt::format("COPY (SELECT 2 AS n) TO '{}'", path));
  CHECK(in_sqlite(path, "SELECT n FROM result") == Lines{"2"});
}

}  // namespace codims::testing
