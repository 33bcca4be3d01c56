#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <sstream>

#include "wrappers/exnode/save.hpp"
#include "wrappers/polylines/appended_file.hpp"

namespace codims::exnode {
namespace {

using polylines::AppendedFile;
using polylines::vtk_type_name;

void set(pugi::xml_node element, const char* name, const std::string& value) {
  element.append_attribute(name) = value.c_str();
}

pugi::xml_node add_image(AppendedFile& file, const UniformGrid& grid) {
  std::array<double, 3> spacing{};
  std::array<double, 9> direction{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Vec3 step = grid.axes[axis];
    // The length of an axis along x, y or z must come out exact.
    spacing[axis] = std::hypot(std::hypot(step.x, step.y), step.z);
    for (std::size_t row = 0; row < 3; ++row) direction[3 * row + axis] = step[row] / spacing[axis];
  }
  const std::string extent =
      fmt::format("0 {} 0 {} 0 {}", grid.size[0] - 1, grid.size[1] - 1, grid.size[2] - 1);
  pugi::xml_node image = file.content();
  set(image, "WholeExtent", extent);
  set(image, "Origin", fmt::format("{} {} {}", grid.origin.x, grid.origin.y, grid.origin.z));
  set(image, "Spacing", fmt::format("{}", fmt::join(spacing, " ")));
  set(image, "Direction", fmt::format("{}", fmt::join(direction, " ")));
  pugi::xml_node piece = image.append_child("Piece");
  set(piece, "Extent", extent);
  return piece;
}

void add_array(AppendedFile& file, pugi::xml_node parent, const char* name, const Array& array) {
  file.begin_array(parent, name, vtk_type_name(array.type), array.components);
  file.write(
      {reinterpret_cast<const char*>(array.data.get()), array.size() * scalar_size(array.type)});
}

// In the layout that every version of VTK reads: for each polyhedron its count of faces, and for
// each face its count of points and the points.
void add_faces(AppendedFile& file, pugi::xml_node cells, const Mesh& mesh) {
  const auto list = [](const IndexLists& lists, std::size_t i) {
    const auto ends = lists.ends.values<std::uint32_t>();
    const std::size_t begin = i == 0 ? 0 : ends[i - 1];
    return lists.items.values<std::uint32_t>().subspan(begin, ends[i] - begin);
  };
  std::vector<std::int64_t> faces;
  std::vector<std::int64_t> ends;
  for (std::size_t cell = 0; cell < mesh.cell_types.tuples; ++cell) {
    const auto own = list(mesh.cell_faces, cell);
    if (!own.empty()) faces.push_back(std::ssize(own));
    for (const std::uint32_t face : own) {
      const auto points = list(mesh.face_points, face);
      faces.push_back(std::ssize(points));
      faces.insert(faces.end(), points.begin(), points.end());
    }
    ends.push_back(own.empty() ? -1 : std::ssize(faces));
  }
  file.begin_array(cells, "faces", "Int64");
  file.write(bytes_of(std::span(faces)));
  file.begin_array(cells, "faceoffsets", "Int64");
  file.write(bytes_of(std::span(ends)));
}

pugi::xml_node add_mesh(AppendedFile& file, const Mesh& mesh) {
  pugi::xml_node piece = file.content().append_child("Piece");
  set(piece, "NumberOfPoints", std::to_string(mesh.points.tuples));
  set(piece, "NumberOfCells", std::to_string(mesh.cell_types.tuples));
  add_array(file, piece.append_child("Points"), "Points", mesh.points);
  const pugi::xml_node cells = piece.append_child("Cells");
  add_array(file, cells, "connectivity", mesh.cell_points.items);
  add_array(file, cells, "offsets", mesh.cell_points.ends);
  add_array(file, cells, "types", mesh.cell_types);
  if (mesh.cell_faces.ends.tuples != 0) add_faces(file, cells, mesh);
  return piece;
}

}  // namespace

void save_vtk(Download& source, std::size_t snapshot, const Geometry& geometry,
              const std::string& path) {
  const std::vector<StoredField>& fields = source.node().fields;
  std::size_t xml_room = 4096;
  // A name may stand twice, and each of its letters may be escaped.
  for (const StoredField& field : fields) xml_room += 256 + 16 * field.info.name.size();
  const auto* grid = std::get_if<UniformGrid>(&geometry.shape);
  AppendedFile file(path, grid != nullptr ? "ImageData" : "UnstructuredGrid", xml_room);
  pugi::xml_node piece =
      grid != nullptr ? add_image(file, *grid) : add_mesh(file, std::get<Mesh>(geometry.shape));
  const std::array sections = {piece.append_child("PointData"), piece.append_child("CellData")};
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const FieldInfo& field = fields[i].info;
    const pugi::xml_node section = sections[field.location == FieldInfo::Location::points ? 0 : 1];
    const pugi::xml_node array =
        file.begin_array(section, field.name, vtk_type_name(field.type), field.components);
    const char* role = field.components == 3 ? "Vectors" : "Scalars";
    if (field.preferred && !section.attribute(role)) {
      set(section, role, array.attribute("Name").value());
    }
    source.stream(Part::Of::field, snapshot, i, [&](std::string_view bytes) { file.write(bytes); });
  }
  file.commit();
}

std::string vtk_collection(const ExNode& node, std::span<const std::string> names) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("VTKFile");
  set(root, "type", "Collection");
  set(root, "version", "1.0");
  pugi::xml_node collection = root.append_child("Collection");
  for (std::size_t i = 0; i < names.size(); ++i) {
    const pugi::xml_node entry = collection.append_child("DataSet");
    set(entry, "timestep", fmt::format("{}", node.snapshots[i].time));
    set(entry, "file", names[i]);
  }
  std::ostringstream text;
  document.save(text, " ");
  return text.str();
}

}  // namespace codims::exnode
