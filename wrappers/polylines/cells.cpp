#include "wrappers/polylines/cells.hpp"

#include <algorithm>
#include <codims/runtime.hpp>
#include <numeric>

namespace codims::polylines {
namespace {

// Writes ranges of indices as one array.
template <class Index>
class IndexArray {
 public:
  IndexArray(AppendedFile& file, pugi::xml_node parent, const char* name) : file_(file) {
    file.begin_array(parent, name, vtk_type_name(scalar_type_of<Index>()));
  }

  void add(std::size_t first, std::size_t count) {
    while (count > 0) {
      if (size_ == block_.size()) flush();
      const std::size_t part = std::min(count, block_.size() - size_);
      std::iota(&block_[size_], &block_[size_ + part], static_cast<Index>(first));
      size_ += part;
      first += part;
      count -= part;
    }
  }

  void flush() { file_.write(bytes_of(block_.span().first(std::exchange(size_, 0)))); }

 private:
  AppendedFile& file_;
  Buffer<Index> block_{1 << 16};
  std::size_t size_ = 0;
};

template <class Index>
void write_range(AppendedFile& file, pugi::xml_node parent, const char* name, std::size_t first,
                 std::size_t count) {
  IndexArray<Index> array(file, parent, name);
  array.add(first, count);
  array.flush();
}

// The vertices or the lines. Cell data lists all of the former first.
struct CellGroup {
  explicit CellGroup(const std::string& path) : indices(path), ids(path), labels(path) {}

  void add(const Run& last, const PathData& data) {
    ++count;
    if (data.id_labels == nullptr)
      ids.append_value(last.path);
    else
      ids.append(data.id_labels->terminated(static_cast<std::size_t>(last.path)));
    if (data.labels != nullptr) labels.append(data.labels->terminated(last.label));
  }

  std::size_t count = 0;
  Spool indices;  // the points of vertices, or the offsets of lines
  Spool ids;
  Spool labels;
};

template <class Index>
void write_connectivity(AppendedFile& file, pugi::xml_node element, RunSorter& runs,
                        const PathData& data, CellGroup& vertices, CellGroup& lines,
                        Runtime& runtime) {
  IndexArray<Index> connectivity(file, element, "connectivity");
  std::size_t corners = 0;
  std::size_t path_rows = 0;
  Run held{};  // only the next run tells whether this one ends its path
  const auto release_held = [&](bool ends_path) {
    path_rows += held.rows;
    if (ends_path && path_rows == 1) {
      vertices.indices.append_value(static_cast<Index>(held.first_row));
      vertices.add(held, data);
    } else {
      connectivity.add(held.first_row, held.rows);
      corners += held.rows;
      if (!ends_path) return;
      lines.indices.append_value(static_cast<Index>(corners));
      lines.add(held, data);
    }
    path_rows = 0;
    runtime.check_cancelled();
  };
  runs.for_each([&](const Run& run) {
    if (held.rows > 0) release_held(run.path != held.path);
    held = run;
  });
  if (held.rows > 0) release_held(true);
  connectivity.flush();
}

template <class Index>
void write_paths_with(AppendedFile& file, pugi::xml_node piece, RunSorter& runs,
                      const PathData& data, Runtime& runtime) {
  CellGroup vertices(data.output_path);
  CellGroup lines(data.output_path);
  const std::string index_type = vtk_type_name(scalar_type_of<Index>());
  const pugi::xml_node vertex_element = piece.append_child("Verts");
  const pugi::xml_node line_element = piece.append_child("Lines");
  write_connectivity<Index>(file, line_element, runs, data, vertices, lines, runtime);
  file.begin_array(line_element, "offsets", index_type);
  file.write(lines.indices);
  file.begin_array(vertex_element, "connectivity", index_type);
  file.write(vertices.indices);
  write_range<Index>(file, vertex_element, "offsets", 1, vertices.count);
  piece.append_attribute("NumberOfVerts") = vertices.count;
  piece.append_attribute("NumberOfLines") = lines.count;

  const pugi::xml_node cell_data = piece.append_child("CellData");
  file.begin_array(cell_data, data.id.name,
                   data.id_labels != nullptr    ? "String"
                   : data.id.type == Type::real ? "Float64"
                                                : "Int64");
  file.write(vertices.ids);
  file.write(lines.ids);
  if (data.labels == nullptr) return;
  file.begin_array(cell_data, data.label_name, "String");
  file.write(vertices.labels);
  file.write(lines.labels);
}

}  // namespace

void write_paths(AppendedFile& file, pugi::xml_node piece, std::size_t point_count, RunSorter& runs,
                 const PathData& data, Runtime& runtime) {
  const auto write =
      point_count <= INT32_MAX ? write_paths_with<std::int32_t> : write_paths_with<std::int64_t>;
  write(file, piece, runs, data, runtime);
}

void write_vertices(AppendedFile& file, pugi::xml_node piece, std::size_t point_count) {
  const auto write =
      point_count <= INT32_MAX ? write_range<std::int32_t> : write_range<std::int64_t>;
  const pugi::xml_node element = piece.append_child("Verts");
  write(file, element, "connectivity", 0, point_count);
  write(file, element, "offsets", 1, point_count);
  piece.append_attribute("NumberOfVerts") = point_count;
}

}  // namespace codims::polylines
