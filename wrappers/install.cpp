#include "wrappers/install.hpp"

#include <codims/registry.hpp>
#include <codims/runtime.hpp>

#include "wrappers/exnode/exnode_file.hpp"
#include "wrappers/exnode/sources.hpp"
#include "wrappers/file_dataset.hpp"
#include "wrappers/png/png_sink.hpp"
#include "wrappers/programs.hpp"
#include "wrappers/surfaces/sinks.hpp"

namespace codims {
namespace {

void add_dataset_format(Registry& registry, const std::vector<std::string>& extensions,
                        std::shared_ptr<const Dataset> (*open)(const std::string&)) {
  const auto open_and_warn = [open](const std::string& path, Runtime& runtime) {
    auto dataset = open(path);
    for (const std::string& warning : dynamic_cast<const FileDataset&>(*dataset).warnings()) {
      runtime.warn(warning);
    }
    return dataset;
  };
  registry.add(DatasetReader{extensions, open_and_warn});
  registry.add(FileTable{extensions, "points"});
}

}  // namespace

void install_wrappers(Registry& registry) {
  add_dataset_format(registry, {".vtu", ".vti", ".pvtu", ".pvti", ".pvd"}, open_vtk_xml);
  add_dataset_format(registry, {".nrrd", ".nhdr"}, open_nrrd);

  registry.add(DatasetReader{exnode::extensions, exnode::open_exnode});
  registry.add(exnode::exnode_program());
  registry.add(FileTable{exnode::extensions, "read_exnode"});

  registry.add(points_program());
  registry.add(info_program());

  registry.add(read_csv_program());
  registry.add(FileTable{{".csv", ".tsv", ".txt", ".dat"}, "read_csv"});
  registry.add(sqlite_program());
  registry.add(FileTable{{".sqlite", ".sqlite3", ".db"}, "sqlite"});

  registry.add(csv_sink());
  registry.add(png_sink());
  registry.add(json_lines_sink());
  registry.add(npy_sink());
  registry.add(sqlite_sink());
  registry.add(with_surfaces(polyline_sink()));
  registry.add(ply_sink());
  registry.add(stl_sink());
}

}  // namespace codims
