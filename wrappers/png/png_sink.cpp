#include "wrappers/png/png_sink.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <codims/files.hpp>
#include <map>

#include "wrappers/png/encoder.hpp"
#include "wrappers/png/path_pattern.hpp"
#include "wrappers/png/picture_column.hpp"

namespace codims {
namespace {

// Every file stays a draft until the last is written, so a job that fails replaces none.
class PngWriter final : public Writer {
 public:
  explicit PngWriter(const SinkTarget& target)
      : pictures_(target), pattern_(target.path, target.schema) {
    // Finds a path that cannot be written before any picture is made.
    if (!pattern_.varies()) draft_ = std::make_unique<OutputFile>(target.path);
  }

  std::function<void()> prepare(const Batch& rows) override {
    std::vector<std::pair<std::string, std::string>> files(rows.rows);
    tbb::parallel_for(std::size_t{0}, rows.rows, [&](std::size_t row) {
      files[row] = {pattern_.expand(rows, row), encode_png(pictures_.at(rows, row))};
    });
    return [this, files = std::move(files)] {
      for (const auto& [path, bytes] : files) write(path, bytes);
    };
  }

  void finish() override {
    if (files_.empty()) pictures_.refuse_none();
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

  PictureColumn pictures_;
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
