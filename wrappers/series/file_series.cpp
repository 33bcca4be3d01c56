#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <codims/unaligned.hpp>

#include "wrappers/anatomy.hpp"
#include "wrappers/reading.hpp"
#include "wrappers/same_geometry.hpp"
#include "wrappers/series/series.hpp"
#include "wrappers/vtk/snapshot.hpp"

namespace codims {
namespace {

bool same_field(const FieldInfo& a, const FieldInfo& b) {
  return a.name == b.name && a.location == b.location && a.type == b.type &&
         a.components == b.components;
}

// Only the first file stays open.
class FileSeries final : public FileDataset, public UnalignedSource {
 public:
  FileSeries(std::string name, const FilesByTime& files, FileOpener opener,
             std::vector<std::string> warnings)
      : name_(std::move(name)), opener_(std::move(opener)), warnings_(std::move(warnings)) {
    for (const auto& [time, path] : files) {
      times_.push_back(time);
      paths_.push_back(path);
    }
    first_ = open(0);
    if (const auto* file = dynamic_cast<const FileDataset*>(first_.get())) {
      for (const std::string& warning : file->warnings()) warnings_.push_back(warning);
    }
  }

  const std::string& path() const override { return name_; }
  const std::vector<double>& times() const override { return times_; }
  const std::vector<FieldInfo>& fields() const override { return first_->fields(); }
  std::size_t declared_points() const override { return first_->geometry(0)->point_count(); }
  std::vector<std::string> warnings() const override { return warnings_; }
  std::string anatomical_space() const override { return codims::anatomical_space(*first_); }

  std::shared_ptr<const Geometry> geometry(std::size_t snapshot) const override {
    if (snapshot == 0) return first_->geometry(0);
    const auto own = open(snapshot)->geometry(0);
    return is_same_geometry(*own, *first_->geometry(0)) ? first_->geometry(0) : own;
  }

  Array read(const FieldInfo& field, std::size_t snapshot) const override {
    return open(snapshot)->read(field, 0);
  }

  Array read(const FieldInfo& field, std::size_t snapshot, Alignment alignment) const override {
    return alignment == Alignment::any ? read_unaligned(*open(snapshot), field, 0)
                                       : read(field, snapshot);
  }

 private:
  std::shared_ptr<const Dataset> open(std::size_t snapshot) const {
    const std::string& path = paths_[snapshot];
    auto file = opener_(path);
    if (file->times().size() > 1) {
      bad_file(path, "it is itself a series, so it cannot be one step of another");
    }
    if (snapshot > 0 &&
        !std::is_permutation(fields().begin(), fields().end(), file->fields().begin(),
                             file->fields().end(), same_field)) {
      bad_file(path, fmt::format("its fields or their types are not those of {}", paths_[0]));
    }
    return file;
  }

  std::string name_;
  FileOpener opener_;
  std::vector<std::string> warnings_;
  std::vector<double> times_;
  std::vector<std::string> paths_;
  std::shared_ptr<const Dataset> first_;
};

// A series of pieces can tell from the stored bytes that its mesh is the same, and has patches.
std::shared_ptr<const Dataset> open_files(const std::string& name, const FilesByTime& files,
                                          const FileOpener& open,
                                          const std::vector<std::string>& warnings) {
  vtk::Series series;
  for (const auto& [time, path] : files) {
    if (!vtk::has_pieces(path)) return std::make_shared<FileSeries>(name, files, open, warnings);
    series[time] = {{path}};
  }
  return vtk::open_series(name, series, warnings);
}

// None unless each file states a time of its own.
FilesByTime by_stated_times(const std::vector<std::string>& paths) {
  FilesByTime files;
  for (const std::string& path : paths) {
    const double time = stated_time(path).value_or(NAN);
    if (!std::isfinite(time) || !files.emplace(time, path).second) return {};
  }
  return files;
}

}  // namespace

std::shared_ptr<const Dataset> open_series_index(const std::string& path, const FileOpener& open) {
  return open_files(path, read_series_index(path), open, {});
}

std::shared_ptr<const Dataset> open_pattern(const std::string& pattern, const FileOpener& open) {
  const std::vector<std::string> paths = matching_paths(pattern);
  FilesByTime files = by_stated_times(paths);
  if (!files.empty()) return open_files(pattern, files, open, {});
  for (const std::string& path : paths) files.emplace(files.size(), path);
  return open_files(pattern, files, open,
                    {fmt::format("{}: its {} files are taken as the times 0 to {}; a .series file "
                                 "can give them other times",
                                 pattern, paths.size(), paths.size() - 1)});
}

}  // namespace codims
