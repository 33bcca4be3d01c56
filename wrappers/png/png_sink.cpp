#include "wrappers/png/png_sink.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <codims/files.hpp>
#include <codims/image.hpp>
#include <map>

#include "wrappers/png/encoder.hpp"
#include "wrappers/png/path_pattern.hpp"

namespace codims {
namespace {

std::size_t image_column(const Schema& schema) {
  const auto is_image = [](const Field& field) {
    return field.type == Type::handle_to(Image::handle_name);
  };
  const auto count = std::count_if(schema.begin(), schema.end(), is_image);
  if (count != 1) {
    throw Error(ErrorKind::query,
                fmt::format("a .png file needs one IMAGE column, and the result has {}", count),
                "composite(raycast(block, visspec())) gives an IMAGE");
  }
  return std::find_if(schema.begin(), schema.end(), is_image) - schema.begin();
}

// Every file stays a draft until the last is written, so a job that fails replaces none.
class PngWriter final : public Writer {
 public:
  explicit PngWriter(const SinkTarget& target)
      : image_column_(image_column(target.schema)),
        target_(target.path),
        pattern_(target.path, target.schema) {
    // Finds a path that cannot be written before any picture is made.
    if (!pattern_.varies()) draft_ = std::make_unique<OutputFile>(target.path);
  }

  std::function<void()> prepare(const Batch& rows) override {
    std::vector<std::pair<std::string, std::string>> files(rows.rows);
    tbb::parallel_for(std::size_t{0}, rows.rows, [&](std::size_t row) {
      const std::string path = pattern_.expand(rows, row);
      const Column& images = rows[image_column_];
      if (images.is_null(row)) {
        throw Error(ErrorKind::query, fmt::format("the picture for \"{}\" is NULL", path),
                    "composite gives NULL when it gets no block");
      }
      files[row] = {path, encode_png(images.values<Handle>()[row].as<Image>())};
    });
    return [this, files = std::move(files)] {
      for (const auto& [path, bytes] : files) write(path, bytes);
    };
  }

  void finish() override {
    if (files_.empty()) {
      throw Error(ErrorKind::query,
                  fmt::format("there is no picture for \"{}\": the result has no rows", target_),
                  "SELECT DISTINCT time FROM blocks(...) lists the times to choose from");
    }
    for (const auto& [path, file] : files_) file->commit();
  }

 private:
  void write(const std::string& path, const std::string& bytes) {
    std::unique_ptr<OutputFile>& file = files_[path];
    if (file) {
      throw Error(ErrorKind::query,
                  fmt::format("more than one picture would be written to \"{}\"", path),
                  pattern_.advice());
    }
    file = draft_ ? std::move(draft_) : std::make_unique<OutputFile>(path);
    file->write(bytes);
    file->close();
  }

  std::size_t image_column_;
  std::string target_;
  PathPattern pattern_;
  std::unique_ptr<OutputFile> draft_;
  std::map<std::string, std::unique_ptr<OutputFile>> files_;
};

}  // namespace

SinkProgram png_sink() {
  SinkProgram sink{
      {.name = "png", .traits = {.summary = "One picture for each row with an IMAGE."}}, {".png"}};
  sink.create = [](const SinkTarget& target, Runtime&) {
    return std::make_unique<PngWriter>(target);
  };
  return sink;
}

}  // namespace codims
