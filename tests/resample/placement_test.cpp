#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <codims/text.hpp>

#include "tests/support/session.hpp"
#include "tests/wrappers/support.hpp"

namespace codims::testing {
namespace {

// Above 100 within three balls of different sizes, in RAS.
double three_balls(Vec3 p) {
  const auto ball = [&](Vec3 centre, double radius) {
    return radius - std::hypot(p.x - centre.x, p.y - centre.y, p.z - centre.z);
  };
  return 100 + 4 * std::max({ball({10, 20, 30}, 7), ball({18, 20, 30}, 4), ball({10, 27, 33}, 3)});
}

struct Scan {
  static constexpr std::int16_t side = 32;

  std::array<Vec3, 3> axes;

  Vec3 origin() const { return Vec3{12, 22, 30} - 15.5 * (axes[0] + axes[1] + axes[2]); }

  std::string values(double slope = 1, double intercept = 0) const {
    const Geometry grid{UniformGrid{{side, side, side}, origin(), axes}};
    std::vector<float> all(grid.point_count());
    for (std::size_t i = 0; i < all.size(); ++i) {
      all[i] = static_cast<float>((three_balls(grid.point(i)) - intercept) / slope);
    }
    return bytes_of_values(all);
  }

  static std::string in_lps(Vec3 v, const char* gap) {
    return fmt::format("{}", fmt::join(std::array{-v.x, -v.y, v.z}, gap));
  }

  std::string nrrd() const {
    return fmt::format(
               "NRRD0004\ntype: float\ndimension: 3\nspace: left-posterior-superior\nsizes: 32 32 "
               "32\n"
               "space directions: ({}) ({}) ({})\nspace origin: ({})\nendian: little\nencoding: "
               "raw\n\n",
               in_lps(axes[0], ","), in_lps(axes[1], ","), in_lps(axes[2], ","),
               in_lps(origin(), ",")) +
           values();
  }

  std::string metaimage() const {
    return fmt::format(
               "NDims = 3\nTransformMatrix = {} {} {}\nOffset = {}\nDimSize = 32 32 32\n"
               "ElementType = MET_FLOAT\nElementDataFile = LOCAL\n",
               in_lps(axes[0], " "), in_lps(axes[1], " "), in_lps(axes[2], " "),
               in_lps(origin(), " ")) +
           values();
  }

  std::string nifti() const {
    std::string header(352, '\0');
    const auto put = [&](std::size_t offset, const std::string& bytes) {
      header.replace(offset, bytes.size(), bytes);
    };
    std::vector<float> rows;
    for (std::size_t row = 0; row < 3; ++row) {
      for (const Vec3 column : {axes[0], axes[1], axes[2], origin()})
        rows.push_back(static_cast<float>(column[row]));
    }
    put(0, bytes_of_values<std::int32_t>({348}));
    put(40, bytes_of_values<std::int16_t>({3, side, side, side}));
    put(70, bytes_of_values<std::int16_t>({16, 32}));
    put(108, bytes_of_values<float>({352, -0.5, 20}));
    put(254, bytes_of_values<std::int16_t>({1}));
    put(280, bytes_of_values(rows));
    put(344, "n+1");
    return header + values(-0.5, 20);
  }
};

}  // namespace

TEST_CASE("one shape lands in one place from NRRD, MetaImage and NIfTI, however they store it") {
  const Scratch scratch;
  Session session;
  for (const Scan& scan :
       {Scan{{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}}, Scan{{{{0, 0, -0.8}, {1.1, 0, 0}, {0, 0.9, 0}}}},
        Scan{{{{0.6, 0.8, 0}, {0, 0, 1}, {-0.8, 0.6, 0}}}}}) {
    for (const std::string& path :
         {scratch.write("a.nrrd", scan.nrrd()), scratch.write("a.mha", scan.metaimage()),
          scratch.write("a.nii", scan.nifti())}) {
      INFO(path, " ", scan.axes[0].x);
      session.run(
          fmt::format("COPY (SELECT isosurface(block, 100) FROM blocks({}, space => 'RAS')) TO {}",
                      quote_text(path), quote_text(scratch.path("a.stl"))));
      const Result corners = session.run("SELECT point FROM " + quote_text(scratch.path("a.stl")));
      REQUIRE(corners.size() > 500);
      double furthest = 0;
      for (const Vec3 point : corners.column("point").values<Vec3>()) {
        furthest = std::max(furthest, std::abs(three_balls(point) - 100) / 4);
      }
      CHECK(furthest < 0.3);
    }
  }
  const std::string raw = quote_text(scratch.write("a_2x2x2_uint8.raw", "12345678"));
  check_mentions(session.error("SELECT * FROM blocks(" + raw + ", space => 'RAS')"),
                 "does not say");
}

}  // namespace codims::testing
