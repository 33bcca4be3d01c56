#include <fmt/core.h>

#include <codims/text.hpp>
#include <cstdio>

#include "wrappers/file_dataset.hpp"
#include "wrappers/install.hpp"
#include "wrappers/reading.hpp"

namespace codims {
namespace {

// Takes the last word from a name whose words are joined by underscores.
std::string take_last_word(std::string& name) {
  const std::size_t begin = name.find_last_of("_/") + 1;
  std::string word = name.substr(begin);
  name.resize(begin == 0 || name[begin - 1] == '/' ? 0 : begin - 1);
  return word;
}

struct RawLayout {
  ScalarType type = ScalarType::int8;
  std::array<std::size_t, 3> size{};
};

std::optional<RawLayout> layout_in_name(const std::string& path) {
  std::string name = lower_case(path.substr(0, path.rfind('.')));
  const std::string type_name = take_last_word(name);
  RawLayout layout;
  while (scalar_name(layout.type) != type_name) {
    if (layout.type == ScalarType::float64) return std::nullopt;
    layout.type = static_cast<ScalarType>(static_cast<int>(layout.type) + 1);
  }
  auto& [x, y, z] = layout.size;
  char more = 0;
  const int read = std::sscanf(take_last_word(name).c_str(), "%9zux%9zux%9zu%c", &x, &y, &z, &more);
  if (read != 3 || x == 0 || y == 0 || z == 0) return std::nullopt;
  return layout;
}

class RawDataset final : public FileDataset {
 public:
  explicit RawDataset(std::string path) : path_(std::move(path)) {
    const std::size_t present = InputFile::open(path_).size;
    const std::optional<RawLayout> layout = layout_in_name(path_);
    if (!layout) {
      bad_file(path_, "a raw file needs its sizes and type at the end of its name",
               "name it like head_256x256x113_uint16.raw, or open a .nhdr or .mhd header for it");
    }
    const UniformGrid grid{layout->size, {0, 0, 0}, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
    bytes_ = scalar_size(layout->type);
    for (const std::size_t size : grid.size) bytes_ = declared_product(path_, bytes_, size);
    if (present != bytes_) {
      bad_file(path_, fmt::format("its name calls for {} bytes, but it has {}", bytes_, present),
               present < bytes_ ? "it may be truncated" : "a .nhdr header can skip bytes");
    }
    fields_ = {{"value", FieldInfo::Location::points, layout->type, 1, true}};
    geometry_ = std::make_shared<const Geometry>(Geometry{grid});
  }

  const std::string& path() const override { return path_; }
  const std::vector<double>& times() const override { return times_; }
  const std::vector<FieldInfo>& fields() const override { return fields_; }
  std::size_t declared_points() const override { return geometry_->point_count(); }
  std::shared_ptr<const Geometry> geometry(std::size_t) const override { return geometry_; }

  Array read(const FieldInfo&, std::size_t) const override {
    const InputFile file = InputFile::open(path_);
    if (file.size != bytes_) changed_while_read(path_);
    return {fields_[0].type, 1, declared_points(), file.data};
  }

 private:
  std::string path_;
  std::vector<double> times_ = {0};
  std::vector<FieldInfo> fields_;
  std::size_t bytes_ = 0;
  std::shared_ptr<const Geometry> geometry_;
};

}  // namespace

bool has_sizes_in_name(const std::string& path) { return layout_in_name(path).has_value(); }

std::shared_ptr<const Dataset> open_raw(const std::string& path) {
  return std::make_shared<RawDataset>(path);
}

}  // namespace codims
