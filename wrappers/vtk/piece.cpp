#include "wrappers/vtk/piece.hpp"

#include <fmt/core.h>

#include <cmath>

#include "wrappers/reading.hpp"
#include "wrappers/vtk/ghosts.hpp"
#include "wrappers/vtk/xml_document.hpp"

namespace codims::vtk {
namespace {

using Location = FieldInfo::Location;
using Kind = Piece::Kind;

void add_fields(const XmlDocument& document, pugi::xml_node data, Location location, Piece& piece) {
  for (const pugi::xml_node element : data.children("DataArray")) {
    std::optional<StoredArray> array = document.array(element);
    if (!array) continue;
    if (names_ghost_marks(array->name)) {
      const FieldInfo marks{array->name, location};
      piece.ghost_marks.push_back({marks, *array});
      continue;
    }
    if (element.attribute("TimeStep")) {
      bad_file(piece.path, "several time steps within one file are not supported",
               "save one file for each time, and list them in a .pvd file");
    }
    const bool preferred = array->name == data.attribute("Scalars").value() ||
                           array->name == data.attribute("Vectors").value();
    FieldInfo info{array->name, location, array->type, array->components, preferred};
    if (piece.find_field(info) == nullptr) {
      piece.fields.push_back({std::move(info), std::move(*array)});
    }
  }
}

ImageExtent read_extent(const XmlDocument& document, pugi::xml_node element) {
  const pugi::xml_node image = element.parent();
  std::array<double, 3> origin{};
  std::array<double, 3> spacing{1, 1, 1};
  std::array<double, 9> direction{1, 0, 0, 0, 1, 0, 0, 0, 1};
  std::array<double, 6> bounds{0, -1, 0, -1, 0, -1};
  document.read_numbers(image, "Origin", origin);
  document.read_numbers(image, "Spacing", spacing);
  document.read_numbers(image, "Direction", direction);
  document.read_numbers(image, "WholeExtent", bounds);
  document.read_numbers(element, "Extent", bounds);
  for (const double bound : bounds) {
    if (bound != std::floor(bound) || std::abs(bound) > INT32_MAX) {
      bad_file(document.path(), "an extent must be six integers of 32 bits");
    }
  }
  ImageExtent extent{{origin[0], origin[1], origin[2]}, {}, {}, {}};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    extent.first[axis] = static_cast<std::int64_t>(bounds[2 * axis]);
    extent.last[axis] = static_cast<std::int64_t>(bounds[2 * axis + 1]);
    if (spacing[axis] == 0 && extent.last[axis] > extent.first[axis]) {
      bad_file(document.path(), "the image has a spacing of zero");
    }
    extent.axes[axis] = (spacing[axis] == 0 ? 1 : spacing[axis]) *
                        Vec3{direction[axis], direction[3 + axis], direction[6 + axis]};
  }
  return extent;
}

void read_points(const XmlDocument& document, pugi::xml_node element, Piece& piece) {
  const pugi::xml_node points = element.child("Points").child("DataArray");
  std::optional<StoredArray> coordinates = points ? document.array(points) : std::nullopt;
  if (piece.point_count == 0 || !coordinates || coordinates->components != 3) {
    bad_file(piece.path, "a piece of the mesh has no <Points> with three components");
  }
  piece.coordinates.push_back(std::move(*coordinates));
}

Piece grid_piece(const XmlDocument& document, pugi::xml_node element, Kind kind) {
  const ImageExtent extent = read_extent(document, element);
  const auto count = [&](Location location) {
    std::size_t product = 1;
    for (const std::size_t size : extent.size(location)) {
      product = declared_product(document.path(), product, size);
    }
    return product;
  };
  Piece piece{document.path(), count(Location::points), count(Location::cells), kind};
  piece.lattice = extent.size(Location::points);
  if (piece.point_count == 0) return piece;
  if (kind == Kind::image) piece.image = extent;
  if (kind == Kind::curvilinear) read_points(document, element, piece);
  if (kind == Kind::rectilinear) {
    for (const pugi::xml_node axis : element.child("Coordinates").children("DataArray")) {
      const std::optional<StoredArray> array = document.array(axis);
      if (array && array->components == 1) piece.coordinates.push_back(*array);
    }
    if (piece.coordinates.size() != 3) {
      bad_file(piece.path, "<Coordinates> must have one array of numbers for each axis");
    }
  }
  return piece;
}

void add_cell_arrays(const XmlDocument& document, pugi::xml_node cells, const std::string& prefix,
                     Piece& piece) {
  for (const pugi::xml_node element : cells.children("DataArray")) {
    if (auto array = document.array(element)) {
      array->name.insert(0, prefix);
      piece.cell_arrays.push_back(std::move(*array));
    }
  }
}

Piece mesh_piece(const XmlDocument& document, pugi::xml_node element, Kind kind) {
  Piece piece{document.path(), document.count(element, "NumberOfPoints"), 0, kind};
  if (kind == Kind::unstructured) {
    piece.cell_count = document.count(element, "NumberOfCells");
    add_cell_arrays(document, element.child("Cells"), "", piece);
  }
  for (const auto& [section, type] : polygonal_sections) {
    const std::string attribute = fmt::format("NumberOf{}", section);
    if (kind != Kind::polygonal || !element.attribute(attribute.c_str())) continue;
    const std::size_t count = document.count(element, attribute.c_str());
    if (count == 0) continue;
    piece.cell_count += declared_product(piece.path, count, 1);
    add_cell_arrays(document, element.child(section), fmt::format("{} ", section), piece);
  }
  if (piece.point_count != 0 || piece.cell_count != 0) read_points(document, element, piece);
  return piece;
}

std::optional<Kind> kind_named(std::string_view type) {
  if (type == "UnstructuredGrid") return Kind::unstructured;
  if (type == "PolyData") return Kind::polygonal;
  if (type == "ImageData") return Kind::image;
  if (type == "RectilinearGrid") return Kind::rectilinear;
  if (type == "StructuredGrid") return Kind::curvilinear;
  return std::nullopt;
}

void add_own_pieces(const XmlDocument& document, std::vector<Piece>& pieces) {
  const std::optional<Kind> kind = kind_named(document.content().name());
  if (!kind) {
    bad_file(document.path(),
             fmt::format("VTK data of type {} is not supported here", document.content().name()),
             "save it as an unstructured grid (.vtu) or an image (.vti)");
  }
  const auto read = kind == Kind::unstructured || kind == Kind::polygonal ? mesh_piece : grid_piece;
  for (const pugi::xml_node element : document.content().children("Piece")) {
    Piece piece = read(document, element, *kind);
    if (piece.point_count == 0) continue;
    add_fields(document, element.child("PointData"), Location::points, piece);
    add_fields(document, element.child("CellData"), Location::cells, piece);
    pieces.push_back(std::move(piece));
  }
}

// VTK places a partitioned image by its index alone, so the files of its pieces may say anything.
// One whose extent is not that in the index has a lattice of its own.
void place_by_index(const XmlDocument& index, pugi::xml_node element, const XmlDocument& piece,
                    ImageExtent& own) {
  const pugi::xml_node whole = index.content();
  if (!whole.attribute("Origin") || !whole.attribute("Spacing")) return;
  const ImageExtent listed = read_extent(index, element);
  if (listed.first != own.first || listed.last != own.last) return;
  // Older versions of VTK left the direction out of the index.
  if (whole.attribute("Direction") || !piece.content().attribute("Direction")) own = listed;
}

}  // namespace

std::array<std::size_t, 3> ImageExtent::size(Location location) const {
  std::array<std::size_t, 3> counts{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (last[axis] < first[axis]) return {};
    const auto cells = static_cast<std::size_t>(last[axis] - first[axis]);
    counts[axis] = location == Location::points || cells == 0 ? cells + 1 : cells;
  }
  return counts;
}

const StoredField* Piece::find_field(const FieldInfo& field) const {
  for (const StoredField& stored : fields) {
    if (stored.info.name == field.name && stored.info.location == field.location) return &stored;
  }
  return nullptr;
}

void add_pieces(const XmlDocument& document, std::vector<Piece>& pieces) {
  const std::string_view type = document.content().name();
  if (!type.starts_with('P') || !kind_named(type.substr(1))) {
    return add_own_pieces(document, pieces);
  }
  for (const pugi::xml_node element : document.content().children("Piece")) {
    const std::string_view source = element.attribute("Source").value();
    if (source.empty()) continue;
    const XmlDocument own(path_beside(document.path(), source));
    const std::size_t first = pieces.size();
    add_own_pieces(own, pieces);
    if (pieces.size() == first) continue;
    if (std::optional<ImageExtent>& image = pieces.back().image)
      place_by_index(document, element, own, *image);
  }
}

Array concatenate(std::span<const Array> parts) {
  if (parts.size() == 1) return parts[0];
  Array whole{parts[0].type, parts[0].components};
  for (const Array& part : parts) whole.tuples += part.tuples;
  const std::size_t width = scalar_size(whole.type);
  const std::shared_ptr<std::byte> out = allocate(whole.size(), width);
  std::size_t filled = 0;
  for (const Array& part : parts) {
    copy_bytes(out.get() + filled, part.data.get(), part.size() * width);
    filled += part.size() * width;
  }
  whole.data = out;
  return whole;
}

}  // namespace codims::vtk
