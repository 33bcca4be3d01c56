#include "apps/tracing/programs/flow_data.hpp"
#include "tests/seeds/lab.hpp"

namespace codims::testing {
namespace {

// Of the particle from (-0.5, -0.5, -0.5), as time and x.
Vec3 exit_from(Lab& lab, const std::string& flow) {
  return lab.session
      .value("SELECT vec3(time, x, 0) FROM trace(" + flow +
             ", seeds => (VALUES (-0.5, -0.5, -0.5)), dt => 0.03, steps => 99, ends => true)")
      .vec3();
}

TEST_CASE_FIXTURE(Lab, "a part of a grid is a flow that ends where the part does") {
  const Vec3 end = exit_from(
      *this, fmt::format("flow((SELECT * FROM cells({0}) WHERE id % 2 = 0), velocities({0}))",
                         steady("vec3(2, 0, 0)")));
  CHECK(end.x == about(0.25));
  CHECK(end.y == about(0));
}

TEST_CASE_FIXTURE(Lab, "a table of hexahedra is a flow, also on another node") {
  const std::string flow = "flow(" +
                           file("cells.csv", "n1,n2,n3,n4,n5,n6,n7,n8\n0,1,3,2,4,5,7,6\n") +
                           ", (SELECT part_id AS id, point, vec3(3, 0, 0) AS u FROM "
                           "seed_lattice(vec3(-1, -1, -1), vec3(1, 1, 1), vec3(2, 2, 2))))";
  CHECK(exit_from(*this, flow).x == about(0.5));

  const auto sent =
      tracing::FlowData::decode(session.value("SELECT * FROM " + flow).handle().object->encode());
  const auto geometry = dynamic_cast<const tracing::FlowData&>(*sent).geometry(0);
  REQUIRE(geometry->cell_count() == 1);
  CHECK(CellType{std::get<Mesh>(geometry->shape).cell_types.values<std::uint8_t>()[0]} ==
        CellType::hexahedron);
}

// Cells are 0.1 wide.
double chosen_step(Lab& lab, const std::string& velocity) {
  return lab.session
      .value(fmt::format(
          "COPY (SELECT point, {0} AS u FROM seed_lattice(vec3(-1, -1, -1), vec3(1, 1, 1), "
          "vec3(21, 21, 21))) TO {1};"
          "SELECT time FROM trace({1}, seeds => (VALUES (-0.9, 0, 0))) WHERE step = 1",
          velocity, quote_text(lab.scratch.path("fine.vti"))))
      .real();
}

TEST_CASE_FIXTURE(Lab, "the default step suits a thin jet, and ignores fill values") {
  CHECK(chosen_step(*this, "vec3(CASE WHEN y * y + z * z < 0.001 THEN 2 ELSE 0.001 END, 0, 0)") ==
        about(0.02));
  CHECK(chosen_step(*this, "vec3(CASE WHEN y > 0.3 THEN 9.97e36 ELSE 2 END, 0, 0)") == about(0.02));
}

TEST_CASE_FIXTURE(Lab, "the default step suits the peak of a pulse") {
  const std::string pulse = series({{0, 1}, {1, 200}, {2, 1}, {3, 1}, {4, 1}});
  CHECK(session.value("SELECT time FROM trace(" + pulse + ", (VALUES (0, 0, 0))) WHERE step = 1")
            .real() == 0.002);
}

}  // namespace
}  // namespace codims::testing
