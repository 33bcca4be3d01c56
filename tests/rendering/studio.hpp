#pragma once

#include <array>
#include <cmath>
#include <codims/array.hpp>
#include <codims/block.hpp>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tests/support/session.hpp"
#include "tests/support/test_files.hpp"

namespace codims::testing {

struct Picture {
  std::size_t width = 0;
  std::size_t height = 0;
  std::string rgb;

  static Picture of(const Value& image);
  static Picture read_ppm(const std::string& path);
  static Picture read_png(const std::string& path);

  int level(std::size_t x, std::size_t y, std::size_t channel = 0) const;
  std::size_t count_brighter_than(int least) const;
};

int largest_difference(const Picture& a, const Picture& b);
double psnr(const Picture& a, const Picture& b);

// Runs the test once for each Highway target that this CPU has.
void on_each_target(const std::function<void()>& test);

struct VolumeFile {
  Index3 size;
  std::function<double(Vec3 index)> value;
  ScalarType type = ScalarType::float32;
  std::string placement = "spacings: 1 1 1";  // lines of a NRRD header
};

// The parts of a visSpec, as XML.
struct Shot {
  std::string camera;  // attributes
  std::string raycasting;
  std::string lighting = {};
  std::string viewport = R"(width="33" height="33")";
  double step = 0.5;
  std::string more = {};  // attributes of <raycasting>
};

inline constexpr Index3 cube = {17, 17, 17};

inline std::string in_white(const std::string& intervals) {
  return "<color_scheme><stop value='0' rgb='1 1 1'/></color_scheme>" + intervals;
}

// The share of the light that a layer gives.
inline double glow(double opacity, double length) { return 1 - std::pow(1 - opacity, length); }

// A session with a folder for volumes and visSpecs.
class Studio {
 public:
  // These return the path of a new file.
  std::string write(const VolumeFile& volume);
  std::string write(const Shot& shot);
  std::string write_series(const std::vector<std::pair<double, VolumeFile>>& snapshots);

  // An empty `view` means the default one.
  Picture render(const std::string& volume, const std::string& view, std::size_t blocks = 1);

  Scratch folder;
  Session session;

 private:
  std::size_t files_ = 0;
};

}  // namespace codims::testing
