#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <codims/surface.hpp>
#include <cstring>
#include <map>
#include <numbers>
#include <random>
#include <set>

#include "apps/rendering/isosurface/extract.hpp"
#include "apps/rendering/render_query.hpp"
#include "tests/rendering/studio.hpp"

namespace codims::testing {
namespace {

using Position = std::array<double, 3>;

double dot_of(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
double length_of(Vec3 v) { return std::sqrt(dot_of(v, v)); }
Vec3 cross_of(Vec3 a, Vec3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

template <class T>
T take(std::string_view& bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  bytes = bytes.substr(sizeof value);
  return value;
}

struct Shell {
  std::vector<Vec3> points;
  std::vector<Vec3> normals;
  std::vector<Surface::Triangle> triangles;

  static Shell read_ply(const std::string& path) {
    const std::string file = read_file(path);
    const auto count = [&](const std::string& words) {
      return std::stoul(file.substr(file.find(words) + words.size(), 20));
    };
    const std::size_t end = file.find("end_header\n") + 11;
    const bool doubles = file.find("property double x") < end;
    std::string_view rest = std::string_view(file).substr(end);
    Shell shell;
    for (std::size_t i = count("element vertex"); i > 0; --i) {
      shell.points.push_back(doubles ? take<Vec3>(rest)
                                     : Surface::widen(take<Surface::Point>(rest)));
      shell.normals.push_back(Surface::widen(take<Surface::Point>(rest)));
    }
    for (std::size_t i = count("element face"); i > 0; --i) {
      if (take<char>(rest) == 3) shell.triangles.push_back(take<Surface::Triangle>(rest));
    }
    CHECK(rest.empty());
    return shell;
  }

  Vec3 perpendicular(const Surface::Triangle& t) const {
    return cross_of(points.at(t[1]) - points.at(t[0]), points.at(t[2]) - points.at(t[0]));
  }

  // Positive if the triangles face outward.
  double volume() const {
    double sum = 0;
    for (const auto& t : triangles) sum += dot_of(points[t[0]] - points[0], perpendicular(t)) / 6;
    return sum;
  }

  std::map<Position, Vec3> normals_by_position() const {
    std::map<Position, Vec3> found;
    for (std::size_t i = 0; i < points.size(); ++i) {
      found[{points[i].x, points[i].y, points[i].z}] = normals[i];
    }
    return found;
  }

  // Each edge is run once in each direction, and nothing collapses if equal points are merged.
  void check_closed() const {
    std::set<std::array<std::uint32_t, 2>> edges;
    std::set<std::uint32_t> used;
    for (const auto& t : triangles) {
      for (std::size_t i = 0; i < 3; ++i) edges.insert({t[i], t[(i + 1) % 3]});
      used.insert(t.begin(), t.end());
    }
    CHECK(edges.size() == 3 * triangles.size());
    CHECK(std::all_of(edges.begin(), edges.end(), [&](auto e) {
      return edges.contains({e[1], e[0]});
    }));
    CHECK(std::all_of(triangles.begin(), triangles.end(),
                      [&](auto t) { return length_of(perpendicular(t)) > 0; }));
    CHECK(used.size() == points.size());
    CHECK(normals_by_position().size() == points.size());
  }
};

struct Foundry : Studio {
  std::string query(const std::string& data, double value, const std::string& name,
                    std::size_t blocks = 1) const {
    return fmt::format("COPY ({}) TO '{}'",
                       isosurface_query({{"data", data}, {"value", value}, {"blocks", blocks}}),
                       folder.path(name));
  }
  Shell cast(const std::string& data, double value, std::size_t blocks = 1) {
    session.run(query(data, value, "out.ply", blocks));
    return Shell::read_ply(folder.path("out.ply"));
  }
};

double ball_depth(Vec3 p) { return 9 - length_of(p - Vec3{11, 11, 11}); }
const VolumeFile ball = {{23, 23, 23}, ball_depth};

TEST_CASE_FIXTURE(Foundry, "a ball has the shape, volume and normals of a ball in any grid") {
  struct Grid {
    std::array<Vec3, 3> axes;
    Vec3 origin;
  };
  for (const Grid& grid : {Grid{{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, {}},
                           {{{{-0.8, 0, 0}, {0, 1, 0}, {0, 0, 1.5}}}, {5, -3, 1}},
                           {{{{0.6, 0.8, 0}, {-0.8, 0.6, 0}, {0.1, 0, 1}}}, {}},
                           {{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, {5e6, 4e8, 0}}}) {
    const auto place = [&](Vec3 p) {
      return grid.origin + p.x * grid.axes[0] + p.y * grid.axes[1] + p.z * grid.axes[2];
    };
    const auto text = [](Vec3 v) { return fmt::format("({},{},{})", v.x, v.y, v.z); };
    const Vec3 centre = place({13.3, 12.9, 13.2});
    const std::string placement =
        fmt::format("space dimension: 3\nspace directions: {} {} {}\nspace origin: {}",
                    text(grid.axes[0]), text(grid.axes[1]), text(grid.axes[2]), text(grid.origin));
    CAPTURE(placement);
    const Shell shell = cast(write(VolumeFile{{27, 27, 27},
                                              [&](Vec3 p) { return -length_of(place(p) - centre); },
                                              ScalarType::float32,
                                              placement}),
                             -10, 3);
    shell.check_closed();
    CHECK(shell.triangles.size() == 2 * shell.points.size() - 4);
    CHECK(shell.volume() == doctest::Approx(4000 * std::numbers::pi / 3).epsilon(0.01));
    double off_sphere = 0;
    double least_alignment = 1;
    for (std::size_t i = 0; i < shell.points.size(); ++i) {
      const Vec3 radius = shell.points[i] - centre;
      off_sphere = std::max(off_sphere, std::abs(length_of(radius) - 10));
      least_alignment =
          std::min(least_alignment, dot_of(radius, shell.normals[i]) / length_of(radius));
    }
    CHECK(off_sphere < 0.03);
    CHECK(least_alignment > std::cos(0.08));
  }
}

// Noise meets every case of a cube, and with few levels many values equal the isovalue.
TEST_CASE_FIXTURE(Foundry, "noise gives a closed surface, the same for any cut") {
  std::mt19937 random(3);
  for (const Index3 size : {Index3{16, 15, 14}, {63, 4, 5}, {64, 5, 4}, {65, 4, 4}, {130, 4, 4}}) {
    const std::string data =
        write(VolumeFile{size,
                         [&](Vec3 p) {
                           for (std::size_t a = 0; a < 3; ++a) {
                             if (p[a] == 0 || p[a] == static_cast<double>(size[a] - 1)) return 0.0;
                           }
                           return static_cast<double>(random() % 4);
                         },
                         ScalarType::uint8});
    const Shell whole = cast(data, 2);
    whole.check_closed();
    const std::map<Position, Vec3> normals = whole.normals_by_position();
    for (const std::size_t blocks : {2, 11, 1000}) {
      CAPTURE(blocks);
      const Shell cut = cast(data, 2, blocks);
      cut.check_closed();
      CHECK(cut.points.size() == whole.points.size());
      CHECK(cut.volume() == doctest::Approx(whole.volume()).epsilon(1e-12));
      const std::map<Position, Vec3> others = cut.normals_by_position();
      CHECK(std::equal(others.begin(), others.end(), normals.begin(), normals.end(),
                       [](const auto& a, const auto& b) { return a.first == b.first; }));
    }
  }
}

TEST_CASE_FIXTURE(Foundry, "normals are exact for a quadratic field, in a seam too") {
  const Vec3 centre = {11.2, 10.7, 12.6};
  const std::string data =
      write(VolumeFile{ball.size, [&](Vec3 p) { return -dot_of(p - centre, p - centre); }});
  const Shell shell = cast(data, -49, 2);
  for (std::size_t i = 0; i < shell.points.size(); ++i) {
    const Vec3 radius = shell.points[i] - centre;
    // The blocks meet at z = 11, and an edge that ends there knows only its own side.
    const double from_seam = std::abs(shell.points[i].z - 11);
    const double off = length_of(shell.normals[i] - 1 / length_of(radius) * radius);
    CHECK(off < (from_seam > 0 && from_seam < 1 ? 0.08 : 1e-5));
  }
}

TEST_CASE_FIXTURE(Foundry, "a plane lies where it should for every type and target") {
  for (int number = 0; number <= static_cast<int>(ScalarType::float64); ++number) {
    const auto type = static_cast<ScalarType>(number);
    CAPTURE(scalar_name(type));
    const double start = scalar_name(type)[0] == 'u' ? 100 : -35;
    const std::string data =
        write(VolumeFile{{70, 3, 2}, [&](Vec3 p) { return start + p.x; }, type});
    on_each_target([&] {
      for (const double x : {0.25, 33.5, 63.75, 69.0}) {
        const Shell plane = cast(data, start + x);
        REQUIRE(plane.points.size() == 6);
        CHECK(plane.points[5].x == doctest::Approx(x).epsilon(1e-6));
        CHECK(plane.normals[5] == Vec3{-1, 0, 0});
      }
    });
    for (const double value : {-1e300, start, start + 69.001, 1e300}) {
      CHECK(cast(data, value).triangles.empty());
    }
    CHECK(session.warnings().back().find("no triangles") != std::string::npos);
  }
}

TEST_CASE_FIXTURE(Foundry, "a surface ends where the values are missing") {
  for (const double missing : {NAN, INFINITY, -INFINITY}) {
    const std::string data =
        write(VolumeFile{{8, 9, 5}, [&](Vec3 p) { return p.y > 5 ? missing : p.x; }});
    for (const std::size_t blocks : {1, 6}) {
      const Shell plane = cast(data, 2.5, blocks);
      CHECK(plane.points.size() == 6 * 5);
      CHECK(plane.triangles.size() == 2 * 5 * 4);
      for (const Vec3 normal : plane.normals) CHECK(normal == Vec3{-1, 0, 0});
    }
  }
}

TEST_CASE_FIXTURE(Foundry, "STL and VTP files hold the same mesh as PLY") {
  const std::string data = write(ball);
  const Shell shell = cast(data, 0.5, 4);
  session.run(query(data, 0.5, "a.stl", 4));
  const std::string stl = read_file(folder.path("a.stl"));
  REQUIRE(stl.size() == 84 + 50 * shell.triangles.size());
  std::string_view rest = std::string_view(stl).substr(80);
  CHECK(take<std::uint32_t>(rest) == shell.triangles.size());
  for (const Surface::Triangle& triangle : shell.triangles) {
    CHECK(take<Surface::Point>(rest) == Surface::unit(shell.perpendicular(triangle)));
    for (const auto corner : triangle)
      CHECK(Surface::widen(take<Surface::Point>(rest)) == shell.points[corner]);
    CHECK(take<std::uint16_t>(rest) == 0);
  }

  session.run(query(data, 0.5, "a.vtp", 4));
  const std::string vtp = read_file(folder.path("a.vtp"));
  CHECK(vtp.find(fmt::format("NumberOfPolys=\"{}\"", shell.triangles.size())) != std::string::npos);
  rest = std::string_view(vtp).substr(vtp.find("\n_") + 2);
  for (const std::vector<Vec3>* array : {&shell.normals, &shell.points}) {
    REQUIRE(take<std::uint64_t>(rest) == 12 * array->size());
    for (const Vec3 value : *array) CHECK(Surface::widen(take<Surface::Point>(rest)) == value);
  }
  REQUIRE(take<std::uint64_t>(rest) == 12 * shell.triangles.size());
  for (const auto& triangle : shell.triangles) CHECK(take<Surface::Triangle>(rest) == triangle);
}

TEST_CASE_FIXTURE(Foundry, "each time gets its own file, and several values may share one") {
  const VolumeFile smaller = {ball.size, [](Vec3 p) { return ball_depth(p) - 4; }};
  const std::string series = write_series({{0, ball}, {1.5, smaller}});
  const std::string earlier = folder.write("all.ply", "earlier");
  CHECK(session.error(query(series, 0, "all.ply", 2)).find("{time}") != std::string::npos);
  CHECK(read_file(earlier) == "earlier");

  session.run(query(series, 0, "at_{time}.ply", 2));
  session.run(
      fmt::format("COPY (SELECT isosurface(block, v) FROM blocks('{}', blocks => 8), "
                  "(VALUES (0), (4)) AS levels (v) WHERE time = 0) TO '{}'",
                  series, earlier));
  const Shell nested = Shell::read_ply(earlier);
  nested.check_closed();
  CHECK(nested.volume() == doctest::Approx(Shell::read_ply(folder.path("at_0.ply")).volume() +
                                           Shell::read_ply(folder.path("at_1.5.ply")).volume()));
}

TEST_CASE("a stored block is fetched only if its range holds the isovalue") {
  const Buffer<float> values(8);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = i == 0 ? 5 : 2;
  const UniformGrid grid = {{2, 2, 2}, {}, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
  for (const double value : {1.0, 2.0, 2.5, 5.0, 5.5}) {
    CAPTURE(value);
    bool fetched = false;
    const Block block(nullptr, grid, 1, 0, DeferredVoxels{ScalarType::float32, {{2, 5}}, [&] {
                                                            fetched = true;
                                                            return Voxels::whole(Array::of(values),
                                                                                 grid.size);
                                                          }});
    const bool crosses = value > 2 && value <= 5;
    CHECK(extract_isosurface(block, value, [] {})->triangles.size() == (crosses ? 1 : 0));
    CHECK(fetched == crosses);
  }
}

TEST_CASE_FIXTURE(Foundry, "a surface survives the way to another process") {
  const Value part = session.value(fmt::format(
      "SELECT isosurface(block, 0) FROM blocks('{}', blocks => 2) LIMIT 1", write(ball)));
  const auto& surface = part.handle().as<Surface>();
  std::string bytes = surface.encode();
  const auto copy = Surface::decode(bytes);
  CHECK(copy->seam.size() > 50);
  CHECK(copy->triangles.size() == surface.triangles.size());
  CHECK(copy->encode() == bytes);
  bytes[bytes.size() - sizeof(Surface::SeamVertex) + 4] = 1;
  CHECK_THROWS_WITH(Surface::decode(bytes), "an encoded SURFACE is damaged");
}

}  // namespace
}  // namespace codims::testing
