#include "engine/sharing/upload_source.hpp"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>
#include <codims/registry.hpp>
#include <codims/text.hpp>
#include <codims/unaligned.hpp>
#include <filesystem>
#include <numeric>
#include <set>

#include "wrappers/exnode/exnode_file.hpp"
#include "wrappers/exnode/sources.hpp"
#include "wrappers/reading.hpp"
#include "wrappers/same_geometry.hpp"

namespace codims::sharing {
namespace {

// Numbers compare by value, whatever zeros they have in front.
std::string natural_key(std::string_view path) {
  constexpr std::size_t width = 24;
  std::string key;
  while (!path.empty()) {
    const std::size_t digits = std::min(path.find_first_not_of("0123456789"), path.size());
    if (digits > 0) key.append(width - std::min(digits, width), '0');
    key += path.substr(0, std::max<std::size_t>(digits, 1));
    path.remove_prefix(std::max<std::size_t>(digits, 1));
  }
  return key;
}

std::vector<std::string> matching_paths(const std::string& pattern) {
  std::error_code absent;
  if (std::filesystem::exists(pattern, absent) ||
      pattern.find_first_of("*?[") == std::string::npos) {
    return {pattern};
  }
  glob_t found{};
  glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  if (paths.empty()) throw Error(ErrorKind::data, fmt::format("no file matches \"{}\"", pattern));
  std::stable_sort(paths.begin(), paths.end(), [](const std::string& a, const std::string& b) {
    return natural_key(a) < natural_key(b);
  });
  return paths;
}

bool same_field(const FieldInfo& a, const FieldInfo& b) {
  return a.name == b.name && a.location == b.location && a.type == b.type &&
         a.components == b.components;
}

// One file for each of the times 0, 1, 2 and so on. Only the first stays open.
class FileSeries final : public Dataset, public UnalignedSource {
 public:
  FileSeries(std::string pattern, std::vector<std::string> paths, Runtime& runtime)
      : pattern_(std::move(pattern)),
        paths_(std::move(paths)),
        runtime_(runtime),
        first_(open(0)),
        times_(paths_.size()) {
    std::iota(times_.begin(), times_.end(), 0.0);
  }

  const std::string& path() const override { return pattern_; }
  const std::vector<double>& times() const override { return times_; }
  const std::vector<FieldInfo>& fields() const override { return first_->fields(); }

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
    auto file = runtime_.registry().reader_for(path).open(path, runtime_);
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

  std::string pattern_;
  std::vector<std::string> paths_;
  Runtime& runtime_;
  std::shared_ptr<const Dataset> first_;
  std::vector<double> times_;
};

bool has_reader(const std::string& path, const Registry& registry) {
  const std::string lower_path = lower_case(path);
  for (const DatasetReader& reader : registry.readers()) {
    for (const std::string& extension : reader.extensions) {
      if (lower_path.ends_with(extension)) return true;
    }
  }
  return false;
}

bool is_same_grid(const exnode::Shape& a, const exnode::Shape& b) {
  const auto* grid = std::get_if<UniformGrid>(&a);
  return grid != nullptr && *grid == std::get<UniformGrid>(b);
}

}  // namespace

UploadSource::UploadSource(const std::string& path, bool as_files, Runtime& runtime)
    : runtime_(runtime), paths_(matching_paths(path)) {
  for (const std::string& file : paths_) {
    if (std::error_code absent; !std::filesystem::is_regular_file(file, absent)) {
      bad_file(file, absent ? lower_case(absent.message()) : "only a file can be uploaded",
               absent ? "" : "for the files of a folder, give a pattern such as 'folder/*'");
    }
    std::error_code no_log;
    if (!as_files && std::filesystem::file_size(file + "-wal", no_log) > 0 && !no_log) {
      bad_file(file, "some of this database's rows are still in its -wal file",
               "close the programs that use it, or run PRAGMA wal_checkpoint(TRUNCATE) on it");
    }
  }
  const auto is_readable = [&](const std::string& file) {
    return has_reader(file, runtime.registry());
  };
  if (as_files || !std::all_of(paths_.begin(), paths_.end(), is_readable)) return;
  if (paths_.size() > 1) {
    dataset_ = std::make_shared<FileSeries>(path, paths_, runtime);
  } else if (exnode::is_exnode_path(paths_[0]) && exnode::read_exnode(paths_[0]).holds_files()) {
    paths_[0] = exnode::local_path(paths_[0], runtime);
  } else if (!lower_case(paths_[0]).ends_with(".vtu")) {
    // A mesh that is one file has nothing to cut or to share, so it keeps its own bytes.
    dataset_ = runtime.open_dataset(paths_[0]);
  }
}

void UploadSource::describe(exnode::ExNode& node) const {
  if (!dataset_) {
    std::set<std::string> names;
    for (const std::filesystem::path file : paths_) {
      node.files.push_back({file.filename(), std::filesystem::file_size(file)});
      if (!exnode::is_plain_name(node.files.back().name)) {
        bad_file(excerpt(file.string()), "its name has a control character");
      }
      if (!names.insert(node.files.back().name).second) {
        bad_file(file, "another file that matches has the same name");
      }
    }
    return;
  }
  for (const FieldInfo& field : dataset_->fields()) node.fields.push_back({field});
  const std::shared_ptr<const Geometry> first = dataset_->geometry(0);
  node.shapes.push_back(exnode::shape_of(*first));
  for (const double time : dataset_->times()) {
    runtime_.check_cancelled();
    const std::shared_ptr<const Geometry> own = dataset_->geometry(node.snapshots.size());
    if (own->shape.index() != first->shape.index()) {
      bad_file(dataset_->path(), "the series has both meshes and volumes");
    }
    const exnode::Shape shape = exnode::shape_of(*own);
    const bool as_first = own == first || is_same_grid(shape, node.shapes.front());
    if (!as_first && !is_same_grid(shape, node.shapes.back())) node.shapes.push_back(shape);
    node.snapshots.push_back({time, as_first ? 0 : node.shapes.size() - 1});
  }
}

Array UploadSource::read(const exnode::ExNode& node, const exnode::Part& part) const {
  Array whole;
  if (part.of == exnode::Part::Of::file) {
    const InputFile file = InputFile::open(paths_[part.owner]);
    whole = {ScalarType::uint8, 1, file.size, file.data};
  } else if (part.of == exnode::Part::Of::field) {
    whole = read_unaligned(*dataset_, node.fields[part.index].info, part.owner);
  } else {
    if (part.owner != held_shape_) {
      const auto user =
          std::find_if(node.snapshots.begin(), node.snapshots.end(),
                       [&](const auto& snapshot) { return snapshot.shape == part.owner; });
      held_mesh_ = std::get<Mesh>(dataset_->geometry(user - node.snapshots.begin())->shape);
      held_shape_ = part.owner;
    }
    whole = *exnode::mesh_arrays(held_mesh_)[part.index];
  }
  const Index3 size = node.box_of(part).whole;
  if (whole.type != part.form.type || whole.components != part.form.components ||
      whole.tuples != size[0] * size[1] * size[2]) {
    changed_while_read(dataset_ ? dataset_->path() : paths_[part.owner]);
  }
  return whole;
}

}  // namespace codims::sharing
