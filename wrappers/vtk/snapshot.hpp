#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "wrappers/file_dataset.hpp"
#include "wrappers/importer/importer.hpp"
#include "wrappers/vtk/piece.hpp"

// Data sets made of VTK's pieces: those in XML files, and those that the importer hands over.
namespace codims::vtk {

std::vector<std::string> extensions();
bool has_pieces(const std::string& path);

struct BlockFile {
  std::string path;
  std::string block = {};                // the name of whatever in it has none of its own
  std::optional<std::size_t> step = {};  // among the file's own times, if it may have several
  std::vector<Piece> pieces = {};        // in place of the file's, for a mesh that is in memory
};

using Series = std::map<double, std::vector<BlockFile>>;

// The pieces of one time, sorted by the dimension of their blocks.
struct Snapshot {
  std::vector<Piece> domain;       // the greatest
  std::vector<Piece> sides;        // one less
  std::set<std::string> left_out;  // the names of the other blocks
  std::vector<std::string> import_warnings;

  std::vector<double> times;  // all that an imported file states
  Series collection;          // of a file that only lists those of other times
};

Snapshot read_snapshot(const std::vector<BlockFile>& files, Importer& importer);

// Of a file that may be a series itself.
Snapshot read_first_snapshot(const std::string& path, Importer& importer);

std::vector<std::string> warnings_about(const Snapshot& snapshot);

Series read_collection(const XmlDocument& document);

std::shared_ptr<const FileDataset> open_file(const std::string& path);
std::shared_ptr<const FileDataset> open_series(const std::string& name, const Series& series,
                                               const std::vector<std::string>& warnings = {});

}  // namespace codims::vtk
