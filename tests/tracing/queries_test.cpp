#include <doctest/doctest.h>
#include <fmt/core.h>

#include <codims/text.hpp>
#include <future>

#include "apps/tracing/field/read_ahead.hpp"
#include "apps/tracing/programs/flow_data.hpp"
#include "optimizer/plan_codec.hpp"
#include "tests/support/test_files.hpp"
#include "tests/tracing/flows.hpp"

namespace codims::testing {
namespace {

using tracing::length;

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

TEST_CASE("a snapshot is read ahead, and a fault in it waits for a particle to get there") {
  std::promise<void> fourth;
  const std::future<void> reached = fourth.get_future();
  const auto flow = field_of(
      unit_grid(1),
      [&](Vec3 p, double time) {
        if (time == 3) {
          if (p == Vec3{}) fourth.set_value();
          throw Error(ErrorKind::data, "damaged");
        }
        return Vec3{0.01, 0, 0};
      },
      evenly(0, 3, 4));
  {
    const tracing::ReadAhead reading(flow, {2, 3});
    reached.wait();
  }
  fourth = {};
  const auto after = [&](std::int64_t steps) {
    return trace_one(*flow, {0.5, 0.5, 0.5}, {0.5, tracing::Method::rk4, steps});
  };
  CHECK(after(4).status == tracing::Status::done);
  CHECK_THROWS_AS(after(5), Error);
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

TEST_CASE("seeds that all miss the flow get a warning") {
  const auto warning = [](double x, double t0) {
    const auto session = session_with(test_flows());
    session->run(
        fmt::format("SELECT * FROM trace('grid.flow', (SELECT 2 * k + {} AS x, 0.5 AS y, 0.5 AS z "
                    "FROM range(3) r(k)), t0 => {})",
                    x, t0));
    return session->warnings().empty() ? "" : session->warnings()[0];
  };
  CHECK(warning(-1.5, 5).empty());
  CHECK(mentions(warning(1.5, 5), "3 seeds in a row start outside the flow's cells"));
  CHECK(mentions(warning(-1.5, 0), "3 seeds in a row start outside the flow's times"));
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

// Gives each call to a new stepper, made from the bytes of the plan, as nodes of a grid may.
class Relay final : public Stepper {
 public:
  Relay(const Plan& node, Runtime& runtime)
      : node_(decode_plan(encode_plan(node), runtime.registry())), runtime_(runtime) {}

  std::size_t cohort_rows() const override { return 25; }
  Batch start(const Batch& cohort) override { return fresh()->start(cohort); }
  Wave plan_wave(Batch& state) override { return fresh()->plan_wave(state); }
  Advance advance(const Batch& state, const Wave& wave) const override {
    return fresh()->advance(state, wave);
  }

 private:
  std::unique_ptr<Stepper> fresh() const {
    return runtime_.registry().table_named("trace")->stepper(node_, runtime_);
  }

  Plan node_;
  Runtime& runtime_;
};

TEST_CASE("the tracer needs nothing but its plan, its rows and its wave") {
  const auto session = session_with(test_flows(), 2, [](Registry& registry) {
    TableProgram relayed = *registry.table_named("trace");
    relayed.name = "relayed";
    relayed.stepper = [](const Plan& node, Runtime& runtime) {
      return std::make_unique<Relay>(node, runtime);
    };
    registry.add(relayed);
  });
  for (const char* flow : {"'series.flow'", "flow(cells('series.flow'), velocities('series.flow'))",
                           "flow(cells('grid.flow'), velocities('grid.flow'))"}) {
    for (const bool ends : {false, true}) {
      const auto rows = [&](const char* program) {
        return session
            ->run(fmt::format("SELECT * FROM {}({}, {}, dt => 0.02, ends => {}) ORDER BY 1, 2",
                              program, flow, seeds_query(60), ends))
            .lines();
      };
      CHECK(rows("relayed") == rows("trace"));
    }
  }
}

TEST_CASE("an encoded flow that is cut short is refused") {
  const auto session =
      session_with({{"one.flow", std::make_shared<AnalyticFlow>(tet_mesh({.n = 1}), spin)}});
  const std::string bytes =
      session->value("SELECT * FROM flow(cells('one.flow'), velocities('one.flow'))")
          .handle()
          .object->encode();
  CHECK(tracing::FlowData::decode(bytes)->encode() == bytes);
  for (std::size_t size = 0; size < bytes.size(); size += 7) {
    CHECK_THROWS_AS(tracing::FlowData::decode(bytes.substr(0, size)), Error);
  }
}

TEST_CASE("flows that cannot be traced are refused by name") {
  Flows flows = test_flows();
  flows["series.flow"]->moves = true;
  Geometry mixed = tet_mesh({.n = 1});
  const Buffer<std::uint8_t> types(6);
  std::fill(types.begin(), types.end(), static_cast<std::uint8_t>(CellType::quad));
  std::get<Mesh>(mixed.shape).cell_types = Array::of(types);
  flows["quads.flow"] = std::make_shared<AnalyticFlow>(mixed, spin);
  std::get<Mesh>(mixed.shape).cell_types = array_of(std::vector<std::uint8_t>(6, 41));
  flows["hulls.flow"] = std::make_shared<AnalyticFlow>(mixed, spin);
  const auto session = session_with(flows);
  const auto error = [&](const char* flow) {
    return session->error(
        fmt::format("SELECT * FROM trace('{}', {}, dt => 0.1)", flow, seeds_query(3)));
  };
  CHECK(mentions(error("series.flow"), "moves or changes at time"));
  CHECK(mentions(error("hulls.flow"),
                 "cannot be traced through: VTK cell type 41 (convex point set)"));
  CHECK(mentions(error("quads.flow"), "is a curved surface"));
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

// One of these paths meets the fold of a hexahedron with a sunken corner.
TEST_CASE("both layouts of polyhedra give the same paths") {
  const std::optional<std::string> folder = shared_data("flows");
  if (!folder) return;
  Session session;
  const auto ends = [&](const char* file) {
    return session
        .run(fmt::format("SELECT * FROM trace({}, {}, dt => 0.1, steps => 1000, ends => true)",
                         quote_text(*folder + file), quote_text(*folder + "/buildings.seeds.csv")))
        .lines();
  };
  const std::vector<std::string> old_layout = ends("/buildings.vtu");
  CHECK(old_layout.size() == 50);
  CHECK(old_layout == ends("/buildings_v23.vtu"));
}

#ifdef CODIMS_HAS_IMPORTER
TEST_CASE("no particle leaves the closed cavity in 10,000 steps") {
  const std::optional<std::string> flow = shared_data("flows/cavity/case.foam");
  if (!flow) return;
  Session session;
  for (const char* timing : {"dt => 0.00025", "dt => 0.002, frozen => 2.5"}) {
    CHECK(session.value(fmt::format(
              "SELECT count(*) FROM trace({}, seed_box(vec3(0, 0, 0), vec3(0.1, 0.1, 0.01), 50), "
              "steps => 10000, {}) WHERE status IN ('done', 'stagnant')",
              quote_text(*flow), timing)) == Value(50));
  }
}
#endif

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
