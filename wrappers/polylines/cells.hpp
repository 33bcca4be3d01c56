#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "wrappers/polylines/appended_file.hpp"
#include "wrappers/polylines/point_array.hpp"
#include "wrappers/polylines/run_sorter.hpp"

namespace codims {
class Runtime;
}

namespace codims::polylines {

// What the cell data says of each path.
struct PathData {
  std::string output_path;
  Field id;
  const Labels* id_labels = nullptr;  // if the id is text, of which runs hold the code
  std::string label_name = {};
  const Labels* labels = nullptr;
};

// A line for each path, through points that stay in the order in which they came. A path of one
// point becomes a vertex, since a line without length is not drawn.
void write_paths(AppendedFile& file, pugi::xml_node piece, std::size_t point_count, RunSorter& runs,
                 const PathData& data, Runtime& runtime);

// A vertex for each point.
void write_vertices(AppendedFile& file, pugi::xml_node piece, std::size_t point_count);

}  // namespace codims::polylines
