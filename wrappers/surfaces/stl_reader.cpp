#include "wrappers/surfaces/stl_reader.hpp"

#include <fmt/core.h>

#include <cmath>
#include <codims/error.hpp>
#include <codims/text.hpp>
#include <cstring>
#include <unordered_map>

#include "wrappers/file_dataset.hpp"
#include "wrappers/reading.hpp"

namespace codims {
namespace {

using StlCorner = std::array<double, 3>;

constexpr std::size_t stl_header_size = 84;
constexpr std::size_t stl_record_size = 50;

// A binary file may begin with "solid" too, so only its size tells it from text.
std::optional<std::vector<StlCorner>> binary_corners(std::string_view bytes) {
  if (bytes.size() < stl_header_size) return std::nullopt;
  std::uint32_t count = 0;
  std::memcpy(&count, bytes.data() + stl_header_size - sizeof count, sizeof count);
  // Some writers add a line end or padding.
  if ((bytes.size() - stl_header_size) / stl_record_size != count) return std::nullopt;
  std::vector<StlCorner> corners;
  corners.reserve(std::size_t{3} * count);
  for (std::size_t at = stl_header_size; at + stl_record_size <= bytes.size();
       at += stl_record_size) {
    std::array<std::array<float, 3>, 4> record{};  // the normal comes first
    std::memcpy(record.data(), bytes.data() + at, sizeof record);
    for (const auto& [x, y, z] : std::span(record).subspan(1)) corners.push_back({x, y, z});
  }
  return corners;
}

std::string_view take_word(std::string_view& text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(blanks));
  text.remove_prefix(word.size());
  return word;
}

std::vector<StlCorner> text_corners(const std::string& path, std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  if (text.find('\0') != std::string_view::npos || !same_name(trim(text).substr(0, 5), "solid")) {
    bad_file(path, "it is neither STL text nor binary STL of the size that it declares");
  }
  std::vector<StlCorner> corners;
  bool closed = false;
  for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
    if (same_name(word, "solid") || same_name(word, "endsolid")) {
      closed = same_name(word, "endsolid");
      text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
    } else if (same_name(word, "endloop") && corners.size() % 3 != 0) {
      bad_file(path, fmt::format("facet {} does not have three vertices", corners.size() / 3 + 1));
    } else if (same_name(word, "vertex")) {
      for (double& coordinate : corners.emplace_back()) {
        const std::string_view number = take_word(text);
        const std::optional<double> value = parse_real(number);
        if (!value)
          bad_file(path, fmt::format("vertex {} has \"{}\" for a number", corners.size(),
                                     excerpt(number)));
        coordinate = *value;
      }
    }
  }
  if (!closed || corners.size() % 3 != 0) cut_short(path, "the solid");
  return corners;
}

Mesh triangles_of(const std::string& path, std::span<StlCorner> corners) {
  if (corners.size() > INT32_MAX) bad_file(path, "it has more than 2,147,483,647 corners");
  // By a corner's bytes. A closed surface has a point for every six corners.
  std::unordered_map<std::string_view, std::uint32_t> numbers(corners.size() / 6);
  const Buffer<std::uint32_t> items(corners.size());
  for (std::size_t i = 0; i < corners.size(); ++i) {
    if (!std::isfinite(corners[i][0] + corners[i][1] + corners[i][2])) {
      bad_file(path, fmt::format("vertex {} is not finite", i + 1));
    }
    for (double& coordinate : corners[i]) coordinate += 0.0;  // which turns -0 into 0
    const std::string_view bytes(reinterpret_cast<const char*>(&corners[i]), sizeof(StlCorner));
    items[i] = numbers.try_emplace(bytes, numbers.size()).first->second;
  }
  const Buffer<double> points(3 * numbers.size());
  for (std::size_t i = 0; i < corners.size(); ++i) {
    std::memcpy(&points[std::size_t{3} * items[i]], &corners[i], sizeof(StlCorner));
  }
  const Buffer<std::uint8_t> types(corners.size() / 3);
  const Buffer<std::uint32_t> ends(types.size());
  for (std::uint32_t i = 0; i < types.size(); ++i) {
    types[i] = static_cast<std::uint8_t>(CellType::triangle);
    ends[i] = 3 * (i + 1);
  }
  return {Array::of(points, 3), Array::of(types), {Array::of(ends), Array::of(items)}, {}, {}};
}

class StlDataset final : public FileDataset {
 public:
  StlDataset(std::string path, Mesh mesh)
      : path_(std::move(path)), geometry_(std::make_shared<Geometry>(Geometry{std::move(mesh)})) {}

  const std::string& path() const override { return path_; }
  const std::vector<double>& times() const override { return times_; }
  const std::vector<FieldInfo>& fields() const override { return fields_; }
  std::shared_ptr<const Geometry> geometry(std::size_t /*snapshot*/) const override {
    return geometry_;
  }
  std::size_t declared_points() const override { return geometry_->point_count(); }
  Array read(const FieldInfo& /*field*/, std::size_t /*snapshot*/) const override {
    throw Error(ErrorKind::internal, "an STL file has no fields");
  }

 private:
  std::string path_;
  std::shared_ptr<const Geometry> geometry_;
  std::vector<double> times_{0};
  std::vector<FieldInfo> fields_;
};

}  // namespace

std::shared_ptr<const Dataset> open_stl(const std::string& path) {
  const InputFile file = InputFile::open(path);
  std::optional<std::vector<StlCorner>> corners = binary_corners(file.text());
  if (!corners) corners = text_corners(path, file.text());
  return std::make_shared<StlDataset>(path, triangles_of(path, *corners));
}

}  // namespace codims
