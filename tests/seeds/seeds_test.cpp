#include "tests/seeds/lab.hpp"

namespace codims::testing {
namespace {

Lines seeds_in(Lab& lab, std::string_view name, std::string_view bytes) {
  return lab.session
      .run("SELECT part_id, time_instant, x, y, z FROM particles(" + lab.file(name, bytes) +
           ", t0 => 9)")
      .lines();
}

const Lines& two_seeds() {
  static const Lines lines{"0 9.0 0.5 1.25 -2.0", "1 9.0 3.0 4.5 5.75"};
  return lines;
}

TEST_CASE_FIXTURE(Lab, "seed files as people make them give the same seeds") {
  for (const char* text :
       {"x;y;z\r\n0,5;1,25;-2\r\n3;4,5;5,75\r\n",
        "\"T\",\"p\",\"Points:0\",\"Points:1\",\"Points:2\"\n300,1,0.5,1.25,-2\n310,1,3,4.5,5.75\n",
        "5.0e-01 1.25e+00 -2.0e+00\n3.0e+00 4.5e+00 5.75e+00\n",
        "# x y z\n0.5 1.25 -2\n3 4.5 5.75\n",
        "Seeds at the inlet\n\nZ [m],X [m],Y [m]\n-2,0.5,1.25\n5.75,3,4.5\n",
        "0,1,2\n0.5,1.25,-2.0\n3.0,4.5,5.75\n", ",0,1,2\n0,0.5,1.25,-2.0\n1,3.0,4.5,5.75\n",
        "Var1,Var2,Var3\n0.5,1.25,-2\n3,4.5,5.75\n",
        "# inlet seed points\n0.5 1.25 -2\n3 4.5 5.75\n",
        "0.0e+00 0.5 1.25 -2\n1.0e+00 3 4.5 5.75\n", "0,5 1,25 -2,0\n3,0 4,5 5,75\n",
        "id,x_mm,y/mm,z in mm\nleft,0.5,1.25,-2\nright,3,4.5,5.75\n",
        "A,0.5,1.25,-2\nB,3,4.5,5.75\n", "0,0.5,1.25,-2\n1,3,4.5,5.75\n"}) {
    CAPTURE(text);
    CHECK(seeds_in(*this, "seeds.csv", text) == two_seeds());
  }
  CHECK(seeds_in(*this, "seeds.csv", "X,Y,Z,T\n1,2,3,4\n") == Lines{"0 4.0 1.0 2.0 3.0"});
  CHECK(refuses(
      "SELECT * FROM particles(" + file("failed.csv", "x,y,z\n1,2,3\n#DIV/0!,2,3\n4,5,6\n") + ")",
      "#DIV/0!"));
  CHECK(seeds_in(*this, "seeds.csv", "y,x\n1,2\n") == Lines{"0 9.0 2.0 1.0 0.0"});
  CHECK(refuses("SELECT * FROM particles(" + file("deep.csv", "x,y,depth\n1,2,3\n") + ")",
                "x, y, depth"));
}

TEST_CASE_FIXTURE(Lab, "what may be a seed's time or position is used, or named") {
  CHECK(seeds_in(*this, "a.csv", "x,y,z,time_s\n1,2,3,4\n") == Lines{"0 4.0 1.0 2.0 3.0"});
  CHECK(seeds_in(*this, "b.csv", "x,y,z,x_s\n1,2,3,4\n") == Lines{"0 9.0 1.0 2.0 3.0"});
  CHECK(seeds_in(*this, "c.csv", "name,x,y\nA,1,2\n") == Lines{"0 9.0 1.0 2.0 0.0"});
  CHECK(seeds_in(*this, "d.csv", "x,y,z,release\n1,2,3,4\n") == Lines{"0 9.0 1.0 2.0 3.0"});
  REQUIRE(!session.warnings().empty());
  CHECK(session.warnings().back().find("\"release\"") != std::string::npos);

  const auto refused = [&](std::string_view text, std::string_view part) {
    return refuses("SELECT * FROM particles(" + file("bad.txt", text) + ")", part);
  };
  CHECK(refused("# r theta z\n1 2 3\n", "r, theta, z"));
  CHECK(refused("# number xpos ypos\n1 2 3\n", "number, xpos, ypos"));
  CHECK(refused("0.0 1 1 0\n0.5 1 1 0\n", "its 4 columns"));
  CHECK(refused("id,x,y,z\n1,0,0,0\n2b,0,0,0\n", "the id 2b"));
}

TEST_CASE_FIXTURE(Lab, "an STL file gives each of its corners once, and no time") {
  const std::string facet =
      "facet normal 0 0 1\nouter loop\nvertex 0.5 1.25 -2\nvertex 3 4.5 5.75\nvertex 5e-1 1.25 "
      "-2\nendloop\nendfacet\n";
  CHECK(seeds_in(*this, "text.stl", "solid my vertex\n" + facet + facet + "endsolid\n") ==
        two_seeds());

  const std::array<float, 12> record{0, 0, 1, 0.5, 1.25, -2, 3, 4.5, 5.75, 3, 4.5, 5.75};
  const std::string binary =
      "solid" + std::string(75, ' ') + std::string("\1\0\0\0", 4) +
      std::string(reinterpret_cast<const char*>(record.data()), sizeof record) + "  ";
  CHECK(seeds_in(*this, "binary.stl", binary) == two_seeds());
  CHECK(refuses("SELECT * FROM " + file("short.stl", binary.substr(0, 120)),
                "size that it declares"));
  CHECK(refuses("SELECT * FROM " + file("open.stl", "solid\n" + facet), "the solid"));
}

TEST_CASE_FIXTURE(Lab, "the ends of one run, as .vtp, are the seeds of the next") {
  const std::string flow = steady("vec3(0.25, 0, 0)");
  const std::string ends = quote_text(scratch.path("ends.vtp"));
  session.run(fmt::format(
      "COPY trace({}, seeds => (VALUES (0, 0.5, 0)), dt => 0.5, steps => 4, ends => true) TO {}",
      flow, ends));
  CHECK(session.run("SELECT time_instant, x, y FROM particles(" + ends + ")").lines() ==
        Lines{"2.0 0.5 0.5"});
}

TEST_CASE_FIXTURE(Lab, "even generators meet their corners exactly") {
  const auto points = [&](const std::string& call) {
    return session.run("SELECT x, y, z FROM " + call).lines();
  };
  CHECK(points("seed_line(vec3(0.1, 0, 1), vec3(0.3, 0, 2), 3)") ==
        Lines{"0.1 0.0 1.0", "0.2 0.0 1.5", "0.3 0.0 2.0"});
  CHECK(points("seed_plane(vec3(1, 1, 1), vec3(2, 1, 1), vec3(1, 3, 2), 2, 2)") ==
        Lines{"1.0 1.0 1.0", "2.0 1.0 1.0", "1.0 3.0 2.0", "2.0 3.0 2.0"});
  CHECK(points("seed_lattice(vec3(0, 0, 0), vec3(1, 1, 1), vec3(2, 1, 2))") ==
        Lines{"0.0 0.5 0.0", "1.0 0.5 0.0", "0.0 0.5 1.0", "1.0 0.5 1.0"});
  CHECK(refuses("SELECT * FROM seed_line(vec3(0, 0, 0), vec3(1, 1, 1), 0)", "count must be"));
  CHECK(refuses("SELECT * FROM seed_lattice(vec3(0, 0, 0), vec3(1, 1, 1), vec3(1e4, 1e4, 1e4))",
                "product"));
}

TEST_CASE_FIXTURE(Lab, "random generators are uniform, and repeat for one random seed") {
  const Result ball = session.run(
      "SELECT max(r) AS most, avg(r * r * r) AS cube FROM (SELECT distance(point, vec3(1, 2, 3)) / "
      "2 AS r "
      "FROM seed_sphere(vec3(1, 2, 3), 2, 20000))");
  CHECK(ball.at(0, "most").real() <= 1);
  CHECK(ball.at(0, "cube").real() == doctest::Approx(0.5).epsilon(0.005));
  CHECK(session.value("SELECT avg(x * y * z) FROM seed_box(vec3(0, 0, 0), vec3(2, 2, 2), 20000)")
            .real() == doctest::Approx(1).epsilon(0.015));

  const auto sample = [](std::size_t threads, int random_seed) {
    return Session(threads)
        .run(fmt::format("SELECT * FROM seed_box(vec3(0, 0, 0), vec3(1, 1, 1), 9000, {}) WHERE "
                         "part_id % 1000 = 0",
                         random_seed))
        .lines();
  };
  CHECK(sample(1, 5) == sample(2, 5));
  CHECK(sample(1, 5) != sample(1, 6));
}

}  // namespace
}  // namespace codims::testing
