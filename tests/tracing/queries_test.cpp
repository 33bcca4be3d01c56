#include <doctest/doctest.h>
#include <fmt/core.h>

#include <codims/text.hpp>

#include "tests/support/test_files.hpp"
#include "tests/tracing/flows.hpp"

namespace codims::testing {
namespace {

using tracing::length;

Vec3 draining(Vec3 point, double time) { return swirl(point, time) + Vec3{0.3 * point.x, 0, 0}; }

std::vector<double> evenly(double first, double last, int count) {
  std::vector<double> times(count);
  for (int i = 0; i < count; ++i) times[i] = first + (last - first) * i / (count - 1);
  return times;
}

Flows test_flows() {
  const Geometry mesh = tet_mesh({.n = 4, .jitter = 0.2});
  return {{"steady.flow", std::make_shared<AnalyticFlow>(mesh, draining)},
          {"series.flow", std::make_shared<AnalyticFlow>(mesh, draining, evenly(5, 6, 40))},
          {"grid.flow", std::make_shared<AnalyticFlow>(unit_grid(4), draining, evenly(5, 6, 3))}};
}

// Ids descend, and a few of the points are outside.
std::string seeds_query(int count) {
  return fmt::format(
      "(SELECT 5000 - k AS id, (k * 37 % 103) / 100.0 AS x, (k * 53 % 101 + 0.5) / 101 AS y,"
      " (k * 71 % 107 + 0.5) / 107 AS z, k % 3 AS kind FROM range({}) r(k))",
      count);
}

bool shows(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

TEST_CASE("rows are the same for any number of threads, and whichever are asked for") {
  const auto one = session_with(test_flows(), 1);
  const auto three = session_with(test_flows(), 3);
  for (const char* flow : {"steady.flow", "series.flow", "grid.flow"}) {
    for (const double dt : {0.004, -0.004}) {
      CAPTURE(std::string(flow));
      const std::string call = fmt::format("trace('{}', seeds => {}, dt => {}, steps => 260", flow,
                                           seeds_query(120), dt);
      const std::string all = "SELECT * FROM " + call + ")";
      REQUIRE(one->run(all).lines() == three->run(all).lines());

      // A LIMIT keeps a condition from reaching the tracer.
      const auto check_pushed = [&](const std::string& condition) {
        CAPTURE(condition);
        const std::string rest = " WHERE " + condition + " ORDER BY part_id DESC, step";
        auto expected =
            one->run(fmt::format("SELECT * FROM ({} LIMIT 999999){}", all, rest)).lines();
        REQUIRE(three->run(all + rest).lines() == expected);
        return expected;
      };
      for (const char* condition :
           {"step = 130", "step > 245", "3 >= step", "step = 260", "step < 0", "step = 0",
            "step > 300", "status = 'left_domain' AND step <= 100"}) {
        check_pushed(condition);
      }
      const auto ends = check_pushed("status IS NOT NULL");
      CHECK(ends.size() == 120);
      CHECK(three->run("SELECT * FROM " + call + ", ends => true)").lines() == ends);
    }
  }
}

TEST_CASE("each particle's rows come in step order, and only its last has a status") {
  const auto session = session_with(test_flows());
  for (const char* options :
       {"'steady.flow', dt => 0.0003, steps => 9000", "'series.flow', dt => 0.03"}) {
    const Result rows =
        session->run(fmt::format("SELECT * FROM trace({}, seeds => {})", options, seeds_query(20)));
    std::map<std::int64_t, std::int64_t> next_step;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      std::int64_t& next = next_step[rows.batch[0].values<std::int64_t>()[row]];
      REQUIRE(rows.batch[1].values<std::int64_t>()[row] == next);
      next = rows.batch[4].is_null(row) ? next + 1 : -1;
    }
    CHECK(next_step.size() == 20);
    for (const auto& entry : next_step) CHECK(entry.second == -1);
  }
}

TEST_CASE("each snapshot of a long series is read once, whenever its seeds start") {
  const auto flow = std::make_shared<AnalyticFlow>(unit_grid(2), spin, evenly(0, 3, 301));
  const auto session = session_with({{"long.flow", flow}});
  const Result ends = session->run(
      "SELECT * FROM trace('long.flow', dt => 0.004, ends => true, seeds => "
      "(SELECT 0.7 AS x, 0.5 AS y, 0.5 AS z, k / 70.0 AS time FROM range(200) r(k)))");
  CHECK(flow->reads == 301);
  for (std::size_t k = 0; k < 200; ++k) {
    REQUIRE(ends.at(k, "status") == Value("out_of_time"));
    REQUIRE(length(ends.at(k, "point").vec3() -
                   turned({0.7, 0.5, 0.5}, 3 - static_cast<double>(k) / 70)) < 1e-6);
  }
}

TEST_CASE("with no dt or steps, a particle goes round accurately and long enough") {
  const auto session =
      session_with({{"spin.flow", std::make_shared<AnalyticFlow>(tet_mesh({}), spin)}});
  const Result end = session->run(
      "SELECT * FROM trace('spin.flow', (SELECT 0.7 AS x, 0.5 AS y, 0.5 AS z), ends => true)");
  const double time = end.at(0, "time").real();
  CHECK((time > 1 && time < 10));
  CHECK(length(end.at(0, "point").vec3() - turned({0.7, 0.5, 0.5}, time)) < 1e-4);
}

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
  CHECK(shows(session.plan(), "trajectory") != fuses);
  Result fused = session.run(text);
  session.run("SET fuse = false; EXPLAIN " + text);
  CHECK(shows(session.plan(), "trajectory"));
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

TEST_CASE("flows that cannot be traced are refused by name") {
  Flows flows = test_flows();
  flows["series.flow"]->moves = true;
  flows["grid.flow"]->fields_[0].location = FieldInfo::Location::cells;
  Geometry mixed = tet_mesh({.n = 1});
  const Buffer<std::uint8_t> types(6);
  std::fill(types.begin(), types.end(), static_cast<std::uint8_t>(CellType::quad));
  std::get<Mesh>(mixed.shape).cell_types = Array::of(types);
  flows["quads.flow"] = std::make_shared<AnalyticFlow>(mixed, spin);
  const auto session = session_with(flows);
  const auto error = [&](const char* flow) {
    return session->error(
        fmt::format("SELECT * FROM trace('{}', {}, dt => 0.1)", flow, seeds_query(3)));
  };
  CHECK(shows(error("series.flow"), "moves or changes at time"));
  CHECK(shows(error("grid.flow"), "is on cells"));
  CHECK(shows(error("quads.flow"), "cannot be traced through: quad"));
}

// The figures are those of RK4 in float64, on cells and weights from VTK's locator.
TEST_CASE("paths round the spinning disk agree with VTK's interpolation") {
  const std::optional<std::string> flow = shared_data("flows/disk_tets.vtu");
  if (!flow) return;
  Session session;
  const Result ends = session.run(
      fmt::format("SELECT * FROM trace({}, {}, field => 'V', dt => 0.005, steps => 2000, "
                  "ends => true)",
                  quote_text(*flow), quote_text(*shared_data("flows/disk_tets.seeds.csv"))));
  REQUIRE(ends.size() == 50);
  const auto check = [&](std::size_t id, const char* status, int step, double radius, double z) {
    CAPTURE(id);
    const Vec3 point = ends.at(id - 1, "point").vec3();
    CHECK(ends.at(id - 1, "status") == Value(status));
    CHECK(ends.at(id - 1, "step") == Value(step));
    CHECK(std::hypot(std::hypot(point.x, point.y) - radius, point.z - z) < 3e-3);
  };
  check(4, "done", 2000, 1.8783, 3.0521);
  check(28, "done", 2000, 5.7488, 0.8723);
  check(48, "done", 2000, 3.1226, 4.4302);
  check(3, "left_domain", 936, 3.8616, -10);
  check(19, "left_domain", 762, 2.7002, 0);  // the disk takes in gas

  // These two graze the flat faces of the spinning shaft, through which no gas flows.
  for (const std::size_t id : {8, 40}) CHECK(ends.at(id - 1, "status") == Value("done"));
}

// Written as an outside plug-in would be, with nothing but the installed headers.
TEST_CASE("a plug-in samples the flow behind its velocity argument") {
  const auto install = [](Registry& registry) {
    ScalarProgram ahead{
        {.name = "ahead",
         .arguments = {{"point", Type::vec3}, {"time", Type::real}, {"velocity", Type::vec3}}}};
    ahead.bind = [](Binding& binding) {
      bind_flow(binding, 2);
      return Type::vec3;
    };
    ahead.create = [](const Expr& call, Runtime& runtime) -> Kernel {
      return [flow = open_flow(call.call, runtime)](const Batch& in) {
        Column out(Type::vec3, in.rows);
        std::vector<Flow::Sample> outcomes(in.rows);
        flow->sample(in[0].values<Vec3>(), in[1].values<double>(), out.writable<Vec3>(), outcomes);
        for (std::size_t i = 0; i < in.rows; ++i)
          out.writable_nulls()[i] = outcomes[i] != Flow::Sample::found;
        return out;
      };
    };
    registry.add(ahead);
  };
  const Velocity linear = [](Vec3 p, double t) { return Vec3{p.y + t, 2 * p.x, p.z}; };
  const auto session = session_with(
      {{"f.flow",
        std::make_shared<AnalyticFlow>(tet_mesh({.jitter = 0.2}), linear, evenly(0, 1, 4))}},
      2, install);
  const auto sample = [&](const std::string& arguments) {
    return session->value("SELECT ahead(" + arguments +
                          ", velocity) FROM velocities('f.flow') LIMIT 1");
  };
  CHECK(length(sample("vec3(0.1, 0.2, 0.3), 0.5").vec3() - Vec3{0.7, 0.2, 0.3}) < 1e-6);
  CHECK(sample("vec3(1.1, 0.2, 0.3), 0.5").is_null());
  CHECK(sample("vec3(0.1, 0.2, 0.3), 1.5").is_null());
}

}  // namespace
}  // namespace codims::testing
