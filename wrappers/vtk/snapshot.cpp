#include "wrappers/vtk/snapshot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <codims/text.hpp>

#include "wrappers/reading.hpp"
#include "wrappers/vtk/cell_types.hpp"
#include "wrappers/vtk/ghosts.hpp"
#include "wrappers/vtk/xml_document.hpp"

namespace codims::vtk {
namespace {

class SnapshotReader {
 public:
  explicit SnapshotReader(Importer& importer) : importer_(importer) {}

  void add_file(const BlockFile& file) {
    for (const Piece& piece : file.pieces) pieces_.emplace_back(piece).leaf = leaves_++;
    if (!file.pieces.empty()) return;
    if (!is_imported(file.path)) return add_document(XmlDocument(file.path), file.block);
    const Import import = importer_.read(file.path, file.step.value_or(0));
    if (!file.step && import.times.size() > 1) {
      bad_file(file.path, "it is itself a series, so it cannot be one step of another");
    }
    if (file.step) snapshot_.times = import.times;
    snapshot_.import_warnings.insert(snapshot_.import_warnings.end(), import.warnings.begin(),
                                     import.warnings.end());
    for (const ImportedBlock& block : import.blocks) {
      add_document(XmlDocument(file.path, block.xml), block.name.empty() ? file.block : block.name);
    }
  }

  void add_document(const XmlDocument& document, const std::string& block) {
    const std::string_view type = document.content().name();
    if (type == "vtkMultiBlockDataSet" || type.starts_with("vtkPartitionedDataSet")) {
      return add_blocks(document, document.content(), "");
    }
    const std::size_t first = pieces_.size();
    add_pieces(document, pieces_);
    for (Piece& piece : std::span(pieces_).subspan(first)) {
      piece.block = block;
      piece.leaf = leaves_;
    }
    ++leaves_;
  }

  Snapshot finish(const std::string& path) {
    if (pieces_.empty()) bad_file(path, "it has no points");
    const bool one_block = std::all_of(pieces_.begin(), pieces_.end(), [&](const Piece& piece) {
      return piece.block == pieces_[0].block;
    });
    std::vector<int> dimensions(pieces_.size());
    for (std::size_t i = 0; i < pieces_.size() && !one_block; ++i) {
      dimensions[i] = dimension_of(cell_types_in(pieces_[i]));
    }
    const int greatest = *std::max_element(dimensions.begin(), dimensions.end());
    for (std::size_t i = 0; i < pieces_.size(); ++i) {
      if (dimensions[i] == greatest) {
        snapshot_.domain.push_back(std::move(pieces_[i]));
      } else if (dimensions[i] == greatest - 1 && dimensions[i] > 0) {
        snapshot_.sides.push_back(std::move(pieces_[i]));
      } else {
        snapshot_.left_out.insert(pieces_[i].block);
      }
    }
    const auto mark = form_one_image(snapshot_.domain) ? mark_image_pieces : mark_mesh_pieces;
    mark(snapshot_.domain);
    mark_mesh_pieces(snapshot_.sides);
    return std::move(snapshot_);
  }

 private:
  void add_blocks(const XmlDocument& document, pugi::xml_node parent, const char* parent_name) {
    constexpr std::size_t deepest = 64;
    if (++depth_ > deepest) bad_file(document.path(), "its blocks contain themselves");
    for (const pugi::xml_node element : parent.children()) {
      const char* name = element.attribute("name").as_string(parent_name);
      const std::string_view file = element.attribute("file").value();
      if (file.empty()) {
        add_blocks(document, element, name);
      } else {
        add_file({path_beside(document.path(), file),
                  *name != 0 ? std::string(name) : fmt::format("block {}", unnamed_++)});
      }
    }
    --depth_;
  }

  Importer& importer_;
  Snapshot snapshot_;
  std::vector<Piece> pieces_;
  std::size_t depth_ = 0;
  std::size_t unnamed_ = 0;
  std::size_t leaves_ = 0;
};

}  // namespace

std::vector<std::string> extensions() {
  std::vector<std::string> all = {".vtu",  ".vti",  ".vtr",  ".vts",  ".vtp",
                                  ".pvtu", ".pvti", ".pvtr", ".pvts", ".pvtp",
                                  ".vtm",  ".vtmb", ".vtpd", ".vtpc", ".pvd"};
  for (const ImportedFormat& format : imported_formats()) all.emplace_back(format.extension);
  return all;
}

bool has_pieces(const std::string& path) {
  static const std::vector<std::string> known = extensions();
  const std::string name = lower_case(path);
  return std::any_of(known.begin(), known.end(),
                     [&](const std::string& extension) { return name.ends_with(extension); });
}

Snapshot read_snapshot(const std::vector<BlockFile>& files, Importer& importer) {
  SnapshotReader reader(importer);
  for (const BlockFile& file : files) reader.add_file(file);
  return reader.finish(files[0].path);
}

Snapshot read_first_snapshot(const std::string& path, Importer& importer) {
  if (is_imported(path)) return read_snapshot({{path, "", 0}}, importer);
  const XmlDocument document(path);
  if (std::string_view(document.content().name()) == "Collection") {
    return {.collection = read_collection(document)};
  }
  SnapshotReader reader(importer);
  reader.add_document(document, "");
  return reader.finish(path);
}

std::vector<std::string> warnings_about(const Snapshot& snapshot) {
  std::vector<std::string> warnings = snapshot.import_warnings;
  const std::vector<Piece>& pieces = snapshot.domain;
  if (std::any_of(pieces.begin(), pieces.end(),
                  [](const Piece& piece) { return has_higher_order(cell_types_in(piece)); })) {
    warnings.emplace_back("its quadratic or higher-order cells are taken by their corners");
  }
  return warnings;
}

}  // namespace codims::vtk
