#include "metadata/store.hpp"

#include <filesystem>

#include "metadata/definitions.hpp"
#include "tests/metadata/outsider.hpp"
#include "tests/support/test_files.hpp"

namespace codims::testing {
namespace {

using metadata::Patience;
using metadata::Store;

constexpr const char* first_version = "CREATE TABLE t (a); INSERT INTO t VALUES (7)";
constexpr const char* second_version = "ALTER TABLE t ADD b; UPDATE t SET b = a + 1";

Store store_with(const Scratch& home, std::vector<const char*> migrations) {
  return {home.path(), {.file = "t.db", .application_id = 1, .migrations = std::move(migrations)}};
}

Value read_one(Store store, const char* sql) {
  Value value;
  store.read(Patience(0), [&] { value = store.run(sql).at(0).at(0); });
  return value;
}

void write_nothing(Store store) {
  store.write(Patience(0), [] {});
}

}  // namespace

TEST_CASE("reading a store that was never written makes no file") {
  const Scratch home;
  CHECK(read_one(store_with(home, {first_version}), "SELECT a FROM t").is_null());
  CHECK(std::filesystem::is_empty(home.path()));
}

TEST_CASE("an older store is migrated with its rows, wholly or not at all") {
  const Scratch home;
  write_nothing(store_with(home, {first_version}));
  const std::string before = read_file(home.path("t.db"));
  CHECK_THROWS(write_nothing(store_with(home, {first_version, second_version, "nonsense"})));
  CHECK(read_file(home.path("t.db")) == before);

  CHECK(read_one(store_with(home, {first_version, second_version}), "SELECT b FROM t") == Value(8));
  CHECK(run_outside(home.path("t.db"), "PRAGMA user_version") == "2");
}

TEST_CASE("a newer store is read but not written") {
  const Scratch home;
  write_nothing(store_with(home, {first_version, second_version}));
  const std::string before = read_file(home.path("t.db"));
  const doctest::Contains refusal("has version 2, and this CoDIMS knows only 1");
  CHECK(read_one(store_with(home, {first_version}), "SELECT a FROM t") == Value(7));
  CHECK_THROWS_WITH(read_one(store_with(home, {first_version}), "SELECT gone FROM t"), refusal);
  CHECK_THROWS_WITH(write_nothing(store_with(home, {first_version})), refusal);
  CHECK(read_file(home.path("t.db")) == before);
}

TEST_CASE("another program's database is left alone") {
  const Scratch home;
  run_outside(home.path("t.db"), "CREATE TABLE theirs (a)");
  const std::string before = read_file(home.path("t.db"));
  CHECK_THROWS_WITH(write_nothing(store_with(home, {first_version})),
                    doctest::Contains("another program's database"));
  CHECK(read_file(home.path("t.db")) == before);
}

TEST_CASE("waiting for locked definitions ends with patience or a cancel, and loses nothing") {
  const Scratch home;
  std::atomic<bool> cancelled = false;
  metadata::Definitions definitions(home.path(), &cancelled, Patience(10));
  definitions.add({.name = "Kept", .text = "SELECT 1"}, false);
  {
    const Outsider reader(home.path("catalog.db"), "BEGIN; SELECT name FROM definitions");
    CHECK_THROWS_WITH(definitions.add({.name = "kept", .text = "SELECT 2"}, true),
                      doctest::Contains("another process has locked it"));
  }
  {
    const Outsider writer(home.path("catalog.db"), "BEGIN EXCLUSIVE");
    cancelled = true;
    CHECK_THROWS_WITH(definitions.find("kept"), "the query was cancelled");
  }
  CHECK(definitions.find("KEPT").value().text == "SELECT 1");
}

TEST_CASE("a store follows its path when the file is removed") {
  const Scratch home;
  metadata::Definitions definitions(home.path("home"));
  definitions.add({.name = "old", .text = "SELECT 1"}, false);
  std::filesystem::remove_all(home.path("home"));
  CHECK(!definitions.find("old"));
  definitions.add({.name = "new", .text = "SELECT 1"}, false);
  CHECK(run_outside(home.path("home/catalog.db"), "SELECT name FROM definitions") == "new");
}

}  // namespace codims::testing
