#include <fmt/format.h>

#include <numeric>

#include "wrappers/file_dataset.hpp"
#include "wrappers/install.hpp"
#include "wrappers/raw/layout.hpp"
#include "wrappers/raw/raw.hpp"
#include "wrappers/reading.hpp"
#include "wrappers/series/series.hpp"

namespace codims {
namespace {

class RawDataset final : public FileDataset {
 public:
  RawDataset(std::string path, const Options& options)
      : path_(std::move(path)),
        file_size_(InputFile::open(path_).size),
        layout_(raw_layout(path_, options)),
        snapshot_bytes_(scalar_size(layout_.type)),
        fields_{{"value", FieldInfo::Location::points, layout_.type, 1, true}},
        geometry_(std::make_shared<const Geometry>(Geometry{layout_.grid})) {
    for (const std::size_t size : layout_.grid.size) {
      snapshot_bytes_ = declared_product(path_, snapshot_bytes_, size);
    }
    const std::size_t bytes =
        layout_.skip + declared_product(path_, snapshot_bytes_, layout_.times);
    if (file_size_ != bytes) {
      bad_file(path_,
               fmt::format("its size and type call for {} bytes, but it has {}", bytes, file_size_),
               file_size_ < bytes ? "it may be truncated"
                                  : "if it begins with a header, give its length as skip");
    }
    times_.resize(layout_.times);
    std::iota(times_.begin(), times_.end(), 0);
  }

  const std::string& path() const override { return path_; }
  const std::vector<double>& times() const override { return times_; }
  const std::vector<FieldInfo>& fields() const override { return fields_; }
  std::size_t declared_points() const override { return geometry_->point_count(); }
  std::shared_ptr<const Geometry> geometry(std::size_t) const override { return geometry_; }

  Array read(const FieldInfo&, std::size_t snapshot) const override {
    const InputFile file = InputFile::open(path_);
    if (file.size != file_size_) changed_while_read(path_);
    return adopt_values({layout_.type, 1, declared_points(),
                         bytes_at(file.data, layout_.skip + snapshot * snapshot_bytes_)},
                        layout_.big_endian);
  }

 private:
  std::string path_;
  std::size_t file_size_;
  RawLayout layout_;
  std::size_t snapshot_bytes_;
  std::vector<double> times_;
  std::vector<FieldInfo> fields_;
  std::shared_ptr<const Geometry> geometry_;
};

}  // namespace

std::shared_ptr<const Dataset> open_raw(const std::string& path) {
  return std::make_shared<RawDataset>(path, Options());
}

std::vector<Option> with_raw_options(std::vector<Option> own) {
  own.insert(own.end(), {{"size"},
                         {"type", Type::text},
                         {"spacing"},
                         {"origin"},
                         {"endian", Type::text},
                         {"skip", Type::integer}});
  return own;
}

std::string raw_arguments(const Options& options) {
  std::string text;
  for (const Option& option : with_raw_options({})) {
    if (!options.has(option.name)) continue;
    text += fmt::format(", {} => {}", option.name, options[option.name].to_sql());
  }
  return text;
}

std::shared_ptr<const Dataset> open_called_dataset(const Options& options, Runtime& runtime) {
  const std::string& path = options["path"].text();
  const std::string layout = raw_arguments(options);
  if (layout.empty()) return runtime.open_dataset(path);
  return runtime.shared<const Dataset>("raw " + options["path"].to_sql() + layout, [&] {
    const FileOpener open = [options](const std::string& file) {
      return std::make_shared<RawDataset>(file, options);
    };
    return with_warnings_told(is_pattern(path) ? open_pattern(path, open) : open(path), runtime);
  });
}

}  // namespace codims
