#include "wrappers/install.hpp"

#include <codims/registry.hpp>
#include <codims/runtime.hpp>
#include <codims/text.hpp>

#include "wrappers/exnode/exnode_file.hpp"
#include "wrappers/exnode/sources.hpp"
#include "wrappers/file_dataset.hpp"
#include "wrappers/png/png_sink.hpp"
#include "wrappers/programs.hpp"
#include "wrappers/series/series.hpp"
#include "wrappers/surfaces/sinks.hpp"
#include "wrappers/surfaces/stl_reader.hpp"
#include "wrappers/vtk/snapshot.hpp"

namespace codims {
namespace {

using Opener = std::shared_ptr<const Dataset> (*)(const std::string&);

// All others are made of VTK's pieces.
constexpr auto own_formats =
    std::to_array<std::pair<const char*, Opener>>({{".nrrd", open_nrrd},
                                                   {".nhdr", open_nrrd},
                                                   {".mhd", open_metaimage},
                                                   {".mha", open_metaimage},
                                                   {".nii", open_nifti},
                                                   {".nii.gz", open_nifti},
                                                   {".hdr", open_nifti},
                                                   {".raw", open_raw},
                                                   {".stl", open_stl}});

std::shared_ptr<const Dataset> open_one_file(const std::string& path) {
  const std::string name = lower_case(path);
  for (const auto& [extension, open] : own_formats) {
    if (name.ends_with(extension)) return open(path);
  }
  return vtk::open_file(path);
}

std::shared_ptr<const Dataset> open_and_warn(const std::string& path, Runtime& runtime) {
  return with_warnings_told(open_dataset_files(path), runtime);
}

}  // namespace

std::shared_ptr<const Dataset> with_warnings_told(std::shared_ptr<const Dataset> dataset,
                                                  Runtime& runtime) {
  for (const std::string& warning : dynamic_cast<const FileDataset&>(*dataset).warnings()) {
    runtime.warn(warning);
  }
  return dataset;
}

std::shared_ptr<const Dataset> open_dataset_files(const std::string& path) {
  const std::vector<std::string> paths = matching_paths(path);
  if (paths.size() > 1) return open_pattern(path, open_one_file);
  if (lower_case(path).ends_with(".series")) return open_series_index(paths[0], open_one_file);
  return with_numbered_arrays_as_times(open_one_file(paths[0]));
}

void install_wrappers(Registry& registry) {
  std::vector<std::string> extensions = vtk::extensions();
  extensions.emplace_back(".series");
  for (const auto& format : own_formats) extensions.emplace_back(format.first);
  registry.add(DatasetReader{extensions, open_and_warn});
  registry.add(FileTable{extensions, "points"});

  registry.add(DatasetReader{exnode::extensions, exnode::open_exnode});
  registry.add(exnode::exnode_program());
  registry.add(FileTable{exnode::extensions, "read_exnode"});

  registry.add(points_program());
  registry.add(info_program());

  registry.add(read_csv_program());
  registry.add(FileTable{{".csv", ".tsv", ".txt", ".dat", ".xyz", ".xy", ".pts"}, "read_csv"});
  registry.add(read_npy_program());
  registry.add(FileTable{{".npy"}, "read_npy"});
  registry.add(sqlite_program());
  registry.add(FileTable{{".sqlite", ".sqlite3", ".db"}, "sqlite"});

  registry.add(csv_sink());
  registry.add(png_sink());
  registry.add(mp4_sink());
  registry.add(json_lines_sink());
  registry.add(npy_sink());
  registry.add(sqlite_sink());
  registry.add(with_surfaces(polyline_sink()));
  registry.add(volume_sink());
  registry.add(ply_sink());
  registry.add(stl_sink());
}

}  // namespace codims
