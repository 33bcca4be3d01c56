#include <fmt/core.h>

#include <codims/text.hpp>
#include <cstdio>

#include "wrappers/file_dataset.hpp"
#include "wrappers/install.hpp"
#include "wrappers/reading.hpp"

namespace codims {
namespace {

[[noreturn]] void refuse_raw_name(const std::string& path) {
  bad_file(path, "a raw file needs its sizes and type at the end of its name",
           "name it like head_256x256x113_uint16.raw, or open a .nhdr or .mhd header for it");
}

// Takes the last word from a name whose words are joined by underscores.
std::string take_last_word(std::string& name) {
  const std::size_t begin = name.find_last_of("_/") + 1;
  std::string word = name.substr(begin);
  name.resize(begin == 0 || name[begin - 1] == '/' ? 0 : begin - 1);
  return word;
}

class RawDataset final : public FileDataset {
 public:
  explicit RawDataset(std::string path) : path_(std::move(path)) {
    const std::size_t present = InputFile::open(path_).size;
    std::string name = lower_case(path_.substr(0, path_.rfind('.')));
    const std::string type_name = take_last_word(name);
    auto type = ScalarType::int8;
    while (scalar_name(type) != type_name) {
      if (type == ScalarType::float64) refuse_raw_name(path_);
      type = static_cast<ScalarType>(static_cast<int>(type) + 1);
    }
    UniformGrid grid{{}, {0, 0, 0}, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
    char more = 0;
    const int sizes = std::sscanf(take_last_word(name).c_str(), "%9zux%9zux%9zu%c", &grid.size[0],
                                  &grid.size[1], &grid.size[2], &more);
    bytes_ = scalar_size(type);
    for (const std::size_t size : grid.size) bytes_ = declared_product(path_, bytes_, size);
    if (sizes != 3 || bytes_ == 0) refuse_raw_name(path_);
    if (present != bytes_) {
      bad_file(path_, fmt::format("its name calls for {} bytes, but it has {}", bytes_, present),
               present < bytes_ ? "it may be truncated" : "a .nhdr header can skip bytes");
    }
    fields_ = {{"value", FieldInfo::Location::points, type, 1, true}};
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

std::shared_ptr<const Dataset> open_raw(const std::string& path) {
  return std::make_shared<RawDataset>(path);
}

}  // namespace codims
