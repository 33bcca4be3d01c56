#include "apps/rendering/color_maps.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace codims {
namespace {

struct NamedMap {
  std::string_view name;
  std::vector<std::uint32_t> colors;  // evenly spaced
};

// The usual maps of these names, at every sixteenth of their length.
const std::vector<NamedMap>& named_maps() {
  static const std::vector<NamedMap> maps = {
      {"viridis",
       {0x440154, 0x48186a, 0x472d7b, 0x424086, 0x3b528b, 0x33638d, 0x2c728e, 0x26828e, 0x21918c,
        0x1fa088, 0x28ae80, 0x3fbc73, 0x5ec962, 0x84d44b, 0xaddc30, 0xd8e219, 0xfde725}},
      {"plasma",
       {0x0d0887, 0x310597, 0x4c02a1, 0x6600a7, 0x7e03a8, 0x9511a1, 0xaa2395, 0xbc3587, 0xcc4778,
        0xda5a6a, 0xe66c5c, 0xf0804e, 0xf89540, 0xfdac33, 0xfdc527, 0xf8df25, 0xf0f921}},
      {"inferno",
       {0x000004, 0x0b0724, 0x210c4a, 0x3d0965, 0x57106e, 0x71196e, 0x8a226a, 0xa32c61, 0xbc3754,
        0xd24644, 0xe45a31, 0xf1731d, 0xf98e09, 0xfcac11, 0xf9cb35, 0xf2ea69, 0xfcffa4}},
      {"magma",
       {0x000004, 0x0a0822, 0x1d1147, 0x36106b, 0x51127c, 0x6a1c81, 0x832681, 0x9c2e7f, 0xb73779,
        0xd0416f, 0xe75263, 0xf56b5c, 0xfc8961, 0xfea772, 0xfec488, 0xfde2a3, 0xfcfdbf}},
      {"cividis",
       {0x00224e, 0x002e6a, 0x1a386f, 0x32436d, 0x434e6c, 0x535a6d, 0x61656f, 0x6f7073, 0x7d7c78,
        0x8c8878, 0x9b9476, 0xaba072, 0xbcae6c, 0xcdbb63, 0xdec958, 0xf0d846, 0xfee838}},
      {"turbo",
       {0x30123b, 0x4040a2, 0x466be3, 0x4294ff, 0x28bceb, 0x18ddc2, 0x32f298, 0x6dfe62, 0xa4fc3c,
        0xcdec34, 0xeecf3a, 0xfdac34, 0xfb7e21, 0xeb500e, 0xd02f05, 0xa91601, 0x7a0403}},
      {"coolwarm",
       {0x3b4cc0, 0x4e68d8, 0x6282ea, 0x779af7, 0x8db0fe, 0xa3c2fe, 0xb9d0f9, 0xccd9ed, 0xdddcdc,
        0xecd3c5, 0xf5c4ac, 0xf7b093, 0xf4987a, 0xeb7d62, 0xdd5f4b, 0xca3b37, 0xb40426}},
      {"gray", {0x000000, 0xffffff}},
  };
  return maps;
}

Vec3 rgb_of(std::uint32_t color) {
  const auto channel = [&](int shift) { return std::round((color >> shift & 255) / 0.255) / 1000; };
  return {channel(16), channel(8), channel(0)};
}

}  // namespace

std::vector<std::string> color_map_names() {
  std::vector<std::string> names;
  for (const NamedMap& map : named_maps()) names.emplace_back(map.name);
  return names;
}

std::vector<ColorStop> color_map(std::string_view name, double from, double to) {
  std::vector<ColorStop> stops;
  for (const NamedMap& map : named_maps()) {
    for (std::size_t i = 0; map.name == name && i < map.colors.size(); ++i) {
      const double share = static_cast<double>(i) / static_cast<double>(map.colors.size() - 1);
      stops.push_back({std::lerp(from, to, share), rgb_of(map.colors[i])});
    }
  }
  if (from > to) std::reverse(stops.begin(), stops.end());
  return stops;
}

Vec3 color_at(const std::vector<ColorStop>& stops, double value) {
  const auto above = std::partition_point(
      stops.begin(), stops.end(), [&](const ColorStop& stop) { return stop.value <= value; });
  if (above == stops.begin()) return above->rgb;
  const ColorStop& below = above[-1];
  if (above == stops.end()) return below.rgb;
  return below.rgb +
         (value - below.value) / (above->value - below.value) * (above->rgb - below.rgb);
}

Vec3 distinct_color(std::size_t number) {
  const double hue = static_cast<double>(number) * (2 - std::numbers::phi) + 0.1;
  const double swing = number % 2 == 0 ? 0.26 : 0.34;
  const auto channel = [&](double phase) {
    const double level = 1 - swing + swing * std::cos(2 * std::numbers::pi * (hue - phase));
    return std::round(100 * level) / 100;
  };
  return {channel(0), channel(1.0 / 3), channel(2.0 / 3)};
}

}  // namespace codims
