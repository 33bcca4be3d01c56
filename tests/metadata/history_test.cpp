#include "metadata/history.hpp"

#include <random>
#include <set>

#include "metadata/column_sketch.hpp"
#include "metadata/file_stamp.hpp"
#include "tests/metadata/outsider.hpp"
#include "tests/support/session.hpp"

namespace codims::testing {

using metadata::History;

TEST_CASE("a node's figures blend, each on its own, and its speed by kind of work") {
  const Scratch home;
  History history(home.path());
  CHECK(!history.node_speed("ab", "trace").seconds_per_unit);
  history.record_node("ab", "trace", {.seconds_per_unit = 1, .startup_seconds = 4});
  history.record_node("ab", "trace", {.seconds_per_unit = 2, .bytes_per_second = 100});
  history.record_node("ab", "trace", {NAN, -1, INFINITY});
  history.record_node("ab", "raycast", {.seconds_per_unit = 9, .bytes_per_second = 200});
  history.record_node("cd", "", {});

  const metadata::NodeSpeed speed = History(home.path()).node_speed("ab", "trace");
  CHECK(speed.seconds_per_unit.value() == doctest::Approx(1.3));
  CHECK(speed.startup_seconds.value() == 4);
  CHECK(speed.bytes_per_second.value() == doctest::Approx(130));
  CHECK(!history.node_speed("ab", "other").seconds_per_unit);
  CHECK(history.node_speed("ab", "other").startup_seconds == 4);

  const std::vector<std::string> expected = {"ab raycast 1 4.0 true", "ab trace 2 4.0 true",
                                             "cd NULL NULL NULL true"};
  CHECK(Session(1, {}, home.path())
            .run("SELECT node, work, measurements, startup_seconds, last_seen LIKE '2___-%T%Z' "
                 "FROM codims_nodes")
            .lines() == expected);
}

TEST_CASE("a cost follows recent runs, by their rows") {
  const Scratch home;
  History history(home.path());
  history.record({.programs = {{"f", "tools", 2000, 2000 * 10}}});
  history.record({.programs = {{"f", "tools", 1000, 1000 * 30}}});
  CHECK(history.cost_per_row_ns("f", "tools") == 20);
  CHECK(!history.cost_per_row_ns("f", "others"));
}

TEST_CASE("the history keeps only the latest jobs and sources, and the start of long text") {
  const Scratch home;
  const std::string file = home.write("a.csv", "a\n");
  const std::string stamp = metadata::FileStamp::of(file).text;
  History history(home.path());
  for (std::int64_t i = 1; i <= History::most_jobs + 5; ++i) {
    const std::string number = std::to_string(i);
    history.record({.statement = number, .scans = {{{file, number, stamp}, {1, {{"a", {}}}}}}});
  }
  CHECK(history.list_jobs().size() == History::most_jobs);
  CHECK(history.list_jobs().front()[5] == Value("6"));
  CHECK(!history.statistics({file, "5", stamp}));
  CHECK(history.statistics({file, "6", stamp}));
  CHECK(run_outside(home.path("history.db"), "SELECT count(*) FROM source_columns") == "1000");

  const std::string start(History::most_text_bytes - 1, 'x');
  history.record({.statement = start + "é and more"});
  CHECK(history.list_jobs().back()[5] == Value(start + "..."));
}

TEST_CASE("a sketch agrees with exact counts, however the rows are divided") {
  std::mt19937_64 random(3);
  for (const std::uint64_t spread : {1, 7, 300, 2500, 20'000, 1'000'000}) {
    std::vector<double> values(50'000);
    for (double& value : values) value = static_cast<double>(random() % spread) / 4 - 1;
    const std::set<double> exact(values.begin(), values.end());
    const Column column = Column::of<double>(values);
    metadata::ColumnSketch whole;
    metadata::ColumnSketch head;
    metadata::ColumnSketch tail;
    whole.add(column);
    head.add(column.slice(0, 100));
    tail.add(column.slice(100, values.size() - 100));
    head.merge(tail);

    const ColumnStatistics found = head.statistics();
    CHECK(found.distinct == whole.statistics().distinct);
    CHECK(found.distinct / static_cast<double>(exact.size()) == doctest::Approx(1).epsilon(0.05));
    CHECK(found.low == *exact.begin());
    CHECK(found.high == *exact.rbegin());
  }
}

TEST_CASE("a sketch's range leaves out NULL and NaN") {
  ColumnBuilder builder(Type::real);
  for (const Value& value : {Value(std::nan("")), Value(), Value(3.0), Value(2.0)}) {
    builder.append(value);
  }
  metadata::ColumnSketch sketch;
  sketch.add(builder.finish());
  CHECK(sketch.statistics().low == 2);
  CHECK(sketch.statistics().high == 3);
  CHECK(sketch.statistics().null_share == 0.25);
}

}  // namespace codims::testing
