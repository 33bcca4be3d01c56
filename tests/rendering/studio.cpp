#include "tests/rendering/studio.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hwy/targets.h>
#include <libdeflate.h>

#include <algorithm>
#include <cmath>
#include <codims/image.hpp>
#include <sstream>

namespace codims::testing {
namespace {

std::vector<double> values_of(const VolumeFile& volume) {
  std::vector<double> values;
  const Geometry grid = {UniformGrid{volume.size, {}, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}}};
  for (std::size_t i = 0; i < grid.point_count(); ++i) {
    values.push_back(volume.value(grid.point(i)));
  }
  return values;
}

std::uint32_t big_endian(std::string_view bytes) {
  std::uint32_t number = 0;
  for (const unsigned char byte : bytes.substr(0, 4)) number = number << 8 | byte;
  return number;
}

std::string inflate(const std::string& packed, std::size_t size) {
  std::string bytes(size, 0);
  libdeflate_decompressor* const inflater = libdeflate_alloc_decompressor();
  CHECK(libdeflate_zlib_decompress(inflater, packed.data(), packed.size(), bytes.data(), size,
                                   nullptr) == LIBDEFLATE_SUCCESS);
  libdeflate_free_decompressor(inflater);
  return bytes;
}

}  // namespace

Picture Picture::of(const Value& image) {
  const auto& pixels = image.handle().as<Image>();
  Picture picture = {pixels.width(), pixels.height()};
  for (std::size_t y = 0; y < picture.height; ++y) {
    picture.rgb.append(pixels.row(y).begin(), pixels.row(y).end());
  }
  return picture;
}

Picture Picture::read_ppm(const std::string& path) {
  const std::string file = read_file(path);
  Picture picture;
  std::istringstream(file.substr(2)) >> picture.width >> picture.height;
  picture.rgb = file.substr(file.size() - 3 * picture.width * picture.height);
  return picture;
}

Picture Picture::read_png(const std::string& path) {
  const std::string file = read_file(path);
  REQUIRE(file.starts_with("\x89PNG\r\n\x1a\n"));
  Picture picture = {big_endian(file.substr(16)), big_endian(file.substr(20))};
  std::string packed;
  for (std::string_view rest = std::string_view(file).substr(8); !rest.empty();) {
    const std::string_view chunk = rest.substr(4, 4 + big_endian(rest));
    CHECK(libdeflate_crc32(0, chunk.data(), chunk.size()) ==
          big_endian(rest.substr(4 + chunk.size())));
    if (chunk.starts_with("IDAT")) packed += chunk.substr(4);
    rest.remove_prefix(8 + chunk.size());
  }
  const std::size_t length = 3 * picture.width;
  const std::string rows = inflate(packed, (1 + length) * picture.height);
  std::string row(length, 0);
  for (std::size_t start = 0; start < rows.size(); start += 1 + length) {
    REQUIRE(rows[start] == 2);  // the difference from the row above
    for (std::size_t i = 0; i < length; ++i)
      row[i] = static_cast<char>(row[i] + rows[start + 1 + i]);
    picture.rgb += row;
  }
  return picture;
}

int Picture::level(std::size_t x, std::size_t y, std::size_t channel) const {
  return static_cast<unsigned char>(rgb.at(3 * (y * width + x) + channel));
}

std::size_t Picture::count_brighter_than(int least) const {
  std::size_t count = 0;
  for (std::size_t i = 0; i < width * height; ++i) {
    count += std::max({level(i, 0, 0), level(i, 0, 1), level(i, 0, 2)}) > least ? 1 : 0;
  }
  return count;
}

int largest_difference(const Picture& a, const Picture& b) {
  REQUIRE((a.width == b.width && a.height == b.height));
  int largest = 0;
  for (std::size_t i = 0; i < a.rgb.size(); ++i) {
    largest = std::max(largest, std::abs(a.level(0, 0, i) - b.level(0, 0, i)));
  }
  return largest;
}

double psnr(const Picture& a, const Picture& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.rgb.size(); ++i) {
    sum += std::pow(a.level(0, 0, i) - b.level(0, 0, i), 2);
  }
  return 10 * std::log10(255 * 255 * static_cast<double>(a.rgb.size()) / sum);
}

void on_each_target(const std::function<void()>& test) {
  const std::shared_ptr<void> restore(nullptr, [](void*) { hwy::SetSupportedTargetsForTest(0); });
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    INFO("target ", std::string(hwy::TargetName(target)));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
}

std::string Studio::write(const VolumeFile& volume) {
  std::string type(scalar_name(volume.type));
  if (type.starts_with("float")) type = type == "float32" ? "float" : "double";
  std::string file = fmt::format(
      "NRRD0004\ntype: {}\ndimension: 3\nsizes: {}\n{}\ncenters: node node node\n"
      "endian: little\nencoding: raw\n\n",
      type, fmt::join(volume.size, " "), volume.placement);
  for (const double value : values_of(volume)) {
    visit_scalar(volume.type, [&]<class T>(std::type_identity<T>) {
      const auto stored = static_cast<T>(value);
      file.append(reinterpret_cast<const char*>(&stored), sizeof stored);
    });
  }
  return folder.write(fmt::format("{}.nrrd", ++files_), file);
}

std::string Studio::write(const Shot& shot) {
  return folder.write(
      fmt::format("{}.xml", ++files_),
      fmt::format("<visSpec><viewing_parameters>{}<viewport_transform {}><camera {}/>"
                  "</viewport_transform></viewing_parameters>"
                  "<raycasting step='{}' {}>{}</raycasting></visSpec>",
                  shot.lighting, shot.viewport, shot.camera, shot.step, shot.more,
                  shot.raycasting));
}

std::string Studio::write_series(const std::vector<std::pair<double, VolumeFile>>& snapshots) {
  std::string entries;
  for (const auto& [time, volume] : snapshots) {
    const std::string name = fmt::format("{}.vti", ++files_);
    folder.write(
        name,
        fmt::format(
            "<VTKFile type='ImageData'><ImageData WholeExtent='0 {0} 0 {1} 0 {2}' Origin='0 0 0' "
            "Spacing='1 1 1'><Piece Extent='0 {0} 0 {1} 0 {2}'><PointData>"
            "<DataArray Name='heat' type='Float32' format='ascii'>{3}</DataArray>"
            "</PointData></Piece></ImageData></VTKFile>",
            volume.size[0] - 1, volume.size[1] - 1, volume.size[2] - 1,
            fmt::join(values_of(volume), " ")));
    entries += fmt::format("<DataSet timestep='{}' file='{}'/>", time, name);
  }
  return folder.write(fmt::format("{}.pvd", ++files_), "<VTKFile type='Collection'><Collection>" +
                                                           entries + "</Collection></VTKFile>");
}

Picture Studio::render(const std::string& volume, const std::string& view, std::size_t blocks) {
  return Picture::of(session.value(
      fmt::format("SELECT composite(raycast(block, visspec({}))) FROM blocks('{}', blocks => {})",
                  view.empty() ? "" : "'" + view + "'", volume, blocks)));
}

}  // namespace codims::testing
