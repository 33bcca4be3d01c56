#include <doctest/doctest.h>
#include <fmt/core.h>

#include <codims/text.hpp>

#include "tests/tracing/flows.hpp"

namespace codims::testing {
namespace {

using tracing::length;

std::string views(const std::string& flow) {
  return fmt::format(
      "CREATE OR REPLACE VIEW Particles AS SELECT * FROM particles({0});"
      "CREATE OR REPLACE VIEW Geometry AS SELECT * FROM cells({1});"
      "CREATE OR REPLACE VIEW Velocity AS SELECT * FROM velocities({1}, field => 'U');",
      seeds_query(30), flow);
}

std::string procedure(const std::string& items, const std::string& conditions = "") {
  return "Begin TCP procedure for i = 1 to number-iterations do select " + items +
         " from Particles p, Geometry g, Velocity v where contains(p.point, g.tetrahedron) and "
         "matches(g.tetrahedron, v.point, p.time-instant) " +
         conditions + " end TCP procedure";
}

const std::string paper_items = "part-id, trajectory(p.part-id, p.point, v.velocity)";

// Rows are told apart by their first two columns.
void check_same_rows(const Result& a, const Result& b) {
  REQUIRE(a.size() == b.size());
  REQUIRE(a.schema.size() == b.schema.size());
  const auto key = [](const Result& rows, std::size_t row) {
    return std::pair(rows.batch[0].get(row).integer(), rows.batch[1].get(row).integer());
  };
  std::map<std::pair<std::int64_t, std::int64_t>, std::size_t> rows_of_b;
  for (std::size_t row = 0; row < b.size(); ++row) rows_of_b[key(b, row)] = row;
  for (std::size_t row = 0; row < a.size(); ++row) {
    for (std::size_t column = 0; column < a.schema.size(); ++column) {
      const Value x = a.batch[column].get(row);
      const Value y = b.batch[column].get(rows_of_b.at(key(a, row)));
      if (x.type() == Type::vec3) {
        REQUIRE(length(x.vec3() - y.vec3()) < 1e-6);
      } else {
        REQUIRE(std::abs(x.real() - y.real()) < 1e-6);
      }
    }
  }
}

// Returns the rows.
Result check_fusion(Session& session, const std::string& text, bool fuses = true) {
  CAPTURE(text);
  session.run("SET fuse = true; EXPLAIN " + text);
  CHECK(mentions(session.plan(), "trajectory") != fuses);
  Result fused = session.run(text);
  session.run("SET fuse = false; EXPLAIN " + text);
  CHECK(mentions(session.plan(), "trajectory"));
  CHECK(fused.size() > 0);
  check_same_rows(fused, session.run(text));
  return fused;
}

TEST_CASE("the procedure gives the rows of trace, fused or not") {
  const auto session = session_with(test_flows());
  session->set("number-iterations", 40);
  for (const std::string flow : {"'steady.flow'", "'series.flow'", "'grid.flow'"}) {
    for (const double dt : {0.03, -0.03}) {
      session->set("dt", dt);
      session->run(views(flow));
      const Result rows = check_fusion(*session, procedure(paper_items));
      CHECK(rows.lines() == session
                                ->run("SELECT step, part_id, time, point FROM trace(" + flow +
                                      ", Particles, dt => dt, steps => 40) WHERE step > 0")
                                .lines());
    }
  }
}

TEST_CASE("the procedure fuses however it is written, and only where the rows stay the same") {
  const auto session = session_with(test_flows());
  session->set("number-iterations", 25);
  session->set("dt", 0.03);
  session->run(views("'series.flow'"));
  check_fusion(*session,
               "BEGIN drift PROCEDURE FOR n = 3 TO 20 DO"
               " SELECT a.tag, trajectory(a.tag, a.place, u.speed), n * 2 AS twice, point AS place"
               " FROM (SELECT part_id AS tag, time_instant, point AS place FROM Particles) a,"
               " (SELECT velocity AS speed, point AS spot, time_instant FROM Velocity) u"
               " JOIN cells('series.flow') c ON matches(c.cell, u.spot, a.time_instant)"
               " WHERE contains(a.place, c.cell) AND n < 15 END drift PROCEDURE");
  check_fusion(*session, procedure(paper_items, "and p.point.x < 0.8 and p.time_instant < 5.5"));
  check_fusion(*session, procedure(paper_items + ", kind", "and (kind = 1 or i < 4)"));
  check_fusion(*session, procedure(paper_items + ", kind + 1 AS kind", "and kind < 9"), false);
  check_fusion(*session, procedure(paper_items, "and g.id < 300"), false);
  check_fusion(*session, procedure(paper_items + ", count(*)"), false);
  check_fusion(*session, procedure(paper_items + ", p.point.x AS before"), false);
}

TEST_CASE("contains and matches give the same rows with and without their indexes") {
  const auto session = session_with(test_flows());
  for (const auto& [flow, vertices] :
       {std::pair{"'steady.flow'", 4}, {"'series.flow'", 8}, {"'grid.flow'", 16}}) {
    session->run(views(flow) + "CREATE OR REPLACE VIEW Few AS SELECT * FROM particles(" +
                 seeds_query(12) + ", t0 => 5.3)");
    const auto rows = [&](const char* suffix) {
      return session->run(fmt::format(
          "SELECT part_id, min(g.id), max(g.id), count(*) FROM Few p, Geometry g, Velocity v "
          "WHERE contains(p.point, g.cell){0} AND matches(g.cell, v.point, p.time_instant){0} "
          "GROUP BY 1 ORDER BY 1",
          suffix));
    };
    const Result indexed = rows("");
    CHECK(indexed.lines() == rows(" = true").lines());
    REQUIRE(indexed.size() == 12);
    for (std::size_t row = 0; row < indexed.size(); ++row) {
      CHECK(indexed.batch[1].get(row) == indexed.batch[2].get(row));
      CHECK(indexed.batch[3].get(row) == Value(vertices));
    }
  }
  // Points of the mesh lie on many cells' faces.
  CHECK(session->value("SELECT count(*) FROM velocities('steady.flow') v, cells('steady.flow') g "
                       "WHERE contains(v.point, g.cell)") == Value(125));
}

TEST_CASE("a flow built from a file's own relations gives the file's paths") {
  const auto session = session_with(test_flows());
  session->set("number-iterations", 10);
  session->set("dt", 0.03);
  for (const char* file : {"'series.flow'", "'grid.flow'"}) {
    const auto ends = [&](const std::string& flow, double dt) {
      return session
          ->run(
              fmt::format("SELECT part_id, step, point FROM trace({}, {}, dt => {}, ends => true)",
                          flow, seeds_query(30), dt))
          .lines();
    };
    const std::string faster = fmt::format(
        "flow(cells({0}), (SELECT point, time_instant / 2 AS time, 2 * velocity AS U FROM "
        "velocities({0})))",
        file);
    CHECK(ends(faster, 0.015625) == ends(file, 0.03125));
    session->run(
        fmt::format("CREATE OR REPLACE VIEW Faster AS SELECT * FROM {};{}"
                    "CREATE OR REPLACE VIEW Geometry AS SELECT * FROM cells(Faster);"
                    "CREATE OR REPLACE VIEW Velocity AS SELECT * FROM velocities({})",
                    faster, views(file), faster));
    check_fusion(*session, procedure(paper_items));
  }
}

TEST_CASE("Geometry and Velocity may be tables in CSV and SQLite files") {
  const Scratch scratch;
  const auto session = session_with(test_flows());
  session->set("number-iterations", 20);
  session->set("dt", 0.03);
  session->run(views("'series.flow'"));
  const Result expected = session->run(procedure(paper_items));

  const Geometry mesh = tet_mesh({.n = 4, .jitter = 0.2});
  std::string cells = "v1,v2,v3,v4\n";
  for (std::size_t cell = 0; cell < mesh.cell_count(); ++cell) {
    const auto ids = tracing::corners_of(mesh, cell);
    cells += fmt::format("{},{},{},{}\n", ids[0], ids[1], ids[2], ids[3]);
  }
  std::string nodes = "node,x,y,z,t,vx,vy,vz\n";
  for (const double time : evenly(6, 5, 40)) {
    for (std::size_t id = 0; id < mesh.point_count(); ++id) {
      const Vec3 p = mesh.point(id);
      const Vec3 v = draining(p, time);
      nodes += fmt::format("{},{},{},{},{},{},{},{}\n", id, p.x, p.y, p.z, time, v.x, v.y, v.z);
    }
  }
  const std::string cells_csv = quote_text(scratch.write("cells.csv", cells));
  const std::string nodes_csv = quote_text(scratch.write("nodes.csv", nodes));
  const std::string database = quote_text(scratch.path("flow.db"));
  session->run(fmt::format("COPY {0} TO {2} (table => 'cells'); COPY {1} TO {2} (table => 'nodes')",
                           cells_csv, nodes_csv, database));
  for (const std::string& flow :
       {fmt::format("flow(cells => {}, velocities => {})", cells_csv, nodes_csv),
        fmt::format("flow(cells => sqlite({0}, 'cells'), velocities => sqlite({0}, 'nodes'))",
                    database)}) {
    session->run(
        fmt::format("CREATE OR REPLACE VIEW Geometry AS SELECT * FROM cells({0});"
                    "CREATE OR REPLACE VIEW Velocity AS SELECT * FROM velocities({0})",
                    flow));
    check_same_rows(check_fusion(*session, procedure(paper_items)), expected);
  }
}

}  // namespace
}  // namespace codims::testing
