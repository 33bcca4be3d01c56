#include "engine/sharing/upload_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <codims/boundary.hpp>
#include <codims/registry.hpp>
#include <codims/text.hpp>
#include <codims/unaligned.hpp>
#include <filesystem>
#include <fstream>
#include <set>

#include "wrappers/boundary_bytes.hpp"
#include "wrappers/exnode/exnode_file.hpp"
#include "wrappers/exnode/sources.hpp"
#include "wrappers/install.hpp"
#include "wrappers/reading.hpp"
#include "wrappers/series/series.hpp"

namespace codims::sharing {
namespace {

bool has_reader(const std::string& path, const Registry& registry) {
  const std::string lower_path = lower_case(path);
  if (lower_path.ends_with(".raw")) return has_sizes_in_name(path);
  for (const DatasetReader& reader : registry.readers()) {
    for (const std::string& extension : reader.extensions) {
      if (lower_path.ends_with(extension)) return true;
    }
  }
  return false;
}

// A mesh that is one file has nothing to cut or to share, so it keeps its own bytes.
bool is_mesh_in_one_file(const std::string& path, Runtime& runtime) {
  const std::string extension = lower_case(std::filesystem::path(path).extension().string());
  if (extension == ".vtk") {
    return std::holds_alternative<Mesh>(runtime.open_dataset(path)->geometry(0)->shape);
  }
  const std::set<std::string> of_meshes = {".vtu", ".vtp", ".vtr", ".vts", ".stl",
                                           ".e",   ".ex2", ".exo", ".exii"};
  return of_meshes.contains(extension);
}

// SQLite keeps these files beside the database itself, and not beside a link to it.
void refuse_unsettled_database(const std::string& path) {
  const std::string file = std::filesystem::canonical(path);
  if (std::ifstream(file + "-wal").peek() != EOF) {
    bad_file(path, "some of this database's rows are still in its -wal file",
             "close the programs that use it, or run PRAGMA wal_checkpoint(TRUNCATE) on it");
  }
  // A journal that is done with may stay, but then starts with zeros.
  if (std::ifstream(file + "-journal").peek() > 0) {
    bad_file(path, "a write to this database is unfinished, as its -journal file shows",
             "wait for the program that writes it; if that has ended, query the database once");
  }
}

bool is_same_grid(const exnode::Shape& a, const exnode::Shape& b) {
  const auto* grid = std::get_if<UniformGrid>(&a);
  return grid != nullptr && *grid == std::get<UniformGrid>(b);
}

std::size_t first_snapshot_of(const exnode::ExNode& node, std::size_t shape) {
  const auto first = std::find_if(node.snapshots.begin(), node.snapshots.end(),
                                  [&](const auto& snapshot) { return snapshot.shape == shape; });
  return static_cast<std::size_t>(first - node.snapshots.begin());
}

}  // namespace

UploadSource::UploadSource(const std::string& path, bool as_files, Runtime& runtime)
    : runtime_(runtime), paths_(matching_paths(path)) {
  for (const std::string& file : paths_) {
    if (std::error_code absent; !std::filesystem::is_regular_file(file, absent)) {
      bad_file(file, absent ? lower_case(absent.message()) : "only a file can be uploaded",
               absent ? "" : "for the files of a folder, give a pattern such as 'folder/*'");
    }
    if (!as_files) refuse_unsettled_database(file);
  }
  const auto is_readable = [&](const std::string& file) {
    return has_reader(file, runtime.registry());
  };
  if (as_files || !std::all_of(paths_.begin(), paths_.end(), is_readable)) return;
  if (paths_.size() > 1) {
    dataset_ = open_pattern(path, [&runtime](const std::string& file) {
      return runtime.registry().reader_for(file).open(file, runtime);
    });
  } else if (exnode::is_exnode_path(paths_[0]) && exnode::read_exnode(paths_[0]).holds_files()) {
    paths_[0] = exnode::local_path(paths_[0], runtime);
  } else if (!is_mesh_in_one_file(paths_[0], runtime)) {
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
  describe_boundary(node);
}

void UploadSource::describe_boundary(exnode::ExNode& node) const {
  const auto* boundary = dynamic_cast<const Boundary*>(dataset_.get());
  if (boundary == nullptr || node.holds_volume()) return;
  for (std::size_t i = 0; i < node.snapshots.size(); ++i) {
    runtime_.check_cancelled();
    exnode::StoredSnapshot& snapshot = node.snapshots[i];
    std::size_t& patch_bytes = std::get<exnode::MeshShape>(node.shapes[snapshot.shape]).patch_bytes;
    if (first_snapshot_of(node, snapshot.shape) == i)
      patch_bytes = encode_patches(*boundary, i).size();
    if (patch_bytes == 0) continue;
    snapshot.patch_value_bytes = encode_patch_values(*boundary, dataset_->fields(), i).size();
  }
}

Array UploadSource::read(const exnode::ExNode& node, const exnode::Part& part) const {
  Array whole;
  if (part.of == exnode::Part::Of::file) {
    const InputFile file = InputFile::open(paths_[part.owner]);
    whole = {ScalarType::uint8, 1, file.size, file.data};
  } else if (part.of == exnode::Part::Of::field) {
    whole = read_unaligned(*dataset_, node.fields[part.index].info, part.owner);
  } else if (part.of != exnode::Part::Of::mesh) {
    const auto& boundary = dynamic_cast<const Boundary&>(*dataset_);
    const Bytes bytes =
        Bytes::from(part.of == exnode::Part::Of::patches
                        ? encode_patches(boundary, first_snapshot_of(node, part.owner))
                        : encode_patch_values(boundary, dataset_->fields(), part.owner));
    whole = {ScalarType::uint8,
             1,
             bytes.size(),
             {bytes.owner, reinterpret_cast<const std::byte*>(bytes.view.data())}};
  } else {
    if (part.owner != held_shape_) {
      held_mesh_ = std::get<Mesh>(dataset_->geometry(first_snapshot_of(node, part.owner))->shape);
      held_shape_ = part.owner;
    }
    whole = *mesh_arrays(held_mesh_)[part.index];
  }
  const Index3 size = node.box_of(part).whole;
  if (whole.type != part.form.type || whole.components != part.form.components ||
      whole.tuples != size[0] * size[1] * size[2]) {
    changed_while_read(dataset_ ? dataset_->path() : paths_[part.owner]);
  }
  return whole;
}

}  // namespace codims::sharing
