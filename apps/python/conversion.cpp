#include "apps/python/conversion.hpp"

#include <codims/image.hpp>
#include <codims/surface.hpp>
#include <cstring>

#include "wrappers/png/encoder.hpp"
#include "wrappers/surfaces/welded_mesh.hpp"
#include "wrappers/vtk/ghosts.hpp"

namespace codims::python {
namespace {

ScalarType scalar_type_in(const py::buffer_info& buffer) {
  const char code = buffer.format.back();
  if (code == 'f') return ScalarType::float32;
  if (code == 'd') return ScalarType::float64;
  const bool is_signed = std::string_view("bhilq").find(code) != std::string_view::npos;
  if (!is_signed && std::string_view("?BHILQ").find(code) == std::string_view::npos) {
    throw py::type_error("an array holds something other than numbers");
  }
  switch (buffer.itemsize) {
    case 1: return is_signed ? ScalarType::int8 : ScalarType::uint8;
    case 2: return is_signed ? ScalarType::int16 : ScalarType::uint16;
    case 4: return is_signed ? ScalarType::int32 : ScalarType::uint32;
    default: return is_signed ? ScalarType::int64 : ScalarType::uint64;
  }
}

Strided strided_from(py::handle array) {
  const auto buffer = share_among_threads(array.cast<py::buffer>().request());
  if (buffer->ndim != 1 && buffer->ndim != 2) throw py::value_error("an array has too many axes");
  const bool is_flat = buffer->ndim == 1;
  return {.first = {buffer, static_cast<const std::byte*>(buffer->ptr)},
          .type = scalar_type_in(*buffer),
          .rows = static_cast<std::size_t>(buffer->shape[0]),
          .components = is_flat ? 1 : static_cast<std::size_t>(buffer->shape[1]),
          .row_bytes = buffer->strides[0],
          .component_bytes = is_flat ? 0 : buffer->strides[1]};
}

Vec3 vec3_from(py::handle numbers) {
  const auto all = numbers.cast<py::tuple>();
  return {all[0].cast<double>(), all[1].cast<double>(), all[2].cast<double>()};
}

void add_lattice(py::handle from, vtk::Piece& piece) {
  const py::tuple size = from.attr("lattice");
  for (std::size_t axis = 0; axis < 3; ++axis) piece.lattice[axis] = size[axis].cast<std::size_t>();
  if (piece.kind != vtk::Piece::Kind::image) return;
  const py::tuple axes = from.attr("axes");
  vtk::ImageExtent& image = piece.image.emplace();
  image.origin = vec3_from(from.attr("origin"));
  for (std::size_t axis = 0; axis < 3; ++axis) {
    image.axes[axis] = vec3_from(axes[axis]);
    image.last[axis] = static_cast<std::int64_t>(piece.lattice[axis]) - 1;
  }
}

vtk::Piece piece_from(const std::string& path, py::handle from) {
  vtk::Piece piece{path, from.attr("point_count").cast<std::size_t>(),
                   from.attr("cell_count").cast<std::size_t>(),
                   from.attr("kind").cast<vtk::Piece::Kind>(), text_from(from.attr("block"))};
  add_lattice(from, piece);
  for (const py::handle array : from.attr("coordinates")) {
    piece.coordinates.push_back(stored_array(path, "points", strided_from(array)));
  }
  for (const auto& [name, array] : from.attr("cells").cast<py::dict>()) {
    piece.cell_arrays.push_back(stored_array(path, text_from(name), strided_from(array)));
  }
  for (const py::handle field : from.attr("fields")) {
    const vtk::StoredArray values =
        stored_array(path, text_from(field.attr("name")), strided_from(field.attr("values")));
    const auto location = field.attr("on_cells").cast<bool>() ? FieldInfo::Location::cells
                                                              : FieldInfo::Location::points;
    const FieldInfo info{values.name, location, values.type, values.components,
                         field.attr("preferred").cast<bool>()};
    (vtk::names_ghost_marks(info.name) ? piece.ghost_marks : piece.fields)
        .push_back({info, values});
  }
  return piece;
}

py::object memory_of(const std::shared_ptr<GrowingBytes>& bytes) {
  return bytes ? py::cast(Memory{bytes, bytes->data(), bytes->size()}) : py::none();
}

template <class T>
Memory memory_of(const Buffer<T>& values) {
  return {values.owner(), values.data(), values.span().size_bytes()};
}

py::object object_of(const Value& value) {
  if (value.is_null()) return py::none();
  const auto* image = dynamic_cast<const Image*>(value.handle().object);
  if (image == nullptr) return py::cast(value);
  const Memory pixels{image->shared_from_this(), image->row(0).data(),
                      3 * image->width() * image->height(), true};
  return py::make_tuple(pixels, image->height(), image->width());
}

}  // namespace

std::string text_from(py::handle text) {
  return text.attr("encode")("utf-8", "surrogateescape").cast<std::string>();
}

py::str str_of(std::string_view text) {
  PyObject* decoded =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape");
  if (decoded == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(decoded);
}

Value value_from(py::handle value) {
  if (value.is_none()) return {};
  if (py::isinstance<py::bool_>(value)) return value.cast<bool>();
  if (py::isinstance<py::int_>(value)) return value.cast<std::int64_t>();
  if (py::isinstance<py::float_>(value)) return value.cast<double>();
  if (py::isinstance<py::tuple>(value)) return vec3_from(value);
  return text_from(value);
}

Keywords keywords_from(const py::dict& keywords) {
  Keywords all;
  for (const auto& [name, value] : keywords) {
    auto& own = all[text_from(name)];
    if (py::isinstance<py::bool_>(value)) {
      own = value.cast<bool>();
    } else {
      own = text_from(value);
    }
  }
  return all;
}

MemoryColumn column_from(py::handle column) {
  MemoryColumn out{
      .field = {text_from(column.attr("name")), column.attr("type").cast<Type::Kind>()},
      .values = strided_from(column.attr("values")),
      .nan_is_null = column.attr("nan_is_null").cast<bool>()};
  if (!column.attr("nulls").is_none()) out.nulls = strided_from(column.attr("nulls"));
  std::vector<std::string> words;
  for (const py::handle word : column.attr("words")) words.push_back(text_from(word));
  out.words = std::make_shared<const std::vector<std::string>>(std::move(words));
  return out;
}

MemoryInputs inputs_from(const py::dict& meshes, const py::dict& tables) {
  MemoryInputs inputs;
  for (const auto& [name, snapshots] : meshes) {
    const std::string path = text_from(name);
    for (const auto& [time, pieces] : snapshots.cast<py::dict>()) {
      vtk::BlockFile snapshot{path};
      for (const py::handle piece : pieces) snapshot.pieces.push_back(piece_from(path, piece));
      inputs.meshes[path][time.cast<double>()].push_back(std::move(snapshot));
    }
  }
  for (const auto& [name, columns] : tables) {
    MemoryTable& table = inputs.tables[text_from(name)];
    for (const py::handle column : columns) table.push_back(column_from(column));
  }
  return inputs;
}

py::list columns_of(GatheredRows& rows) {
  py::list columns;
  for (const GatheredColumn& column : rows) {
    py::list items;
    for (const std::string& word : column.words) items.append(str_of(word));
    for (const Value& object : column.objects) items.append(object_of(object));
    columns.append(py::make_tuple(str_of(column.field.name), column.field.type.name(),
                                  memory_of(column.values), memory_of(column.nulls), items));
  }
  return columns;
}

py::tuple welded(const py::iterable& parts) {
  std::vector<Value> values;
  for (const py::handle part : parts) values.push_back(part.cast<Value>());
  Buffer<Vec3> points;
  Buffer<Surface::Point> normals;
  Buffer<std::int64_t> corners;
  {
    const py::gil_scoped_release others_run;
    surfaces::WeldedMesh mesh;
    for (const Value& value : values) {
      auto part =
          std::static_pointer_cast<const Surface>(value.handle().object->shared_from_this());
      if (mesh.add(*part, [part] { return part; })) continue;
      throw Error(ErrorKind::query, "surfaces of several times or volumes would be mixed",
                  "select a column named time that tells them apart");
    }
    points = Buffer<Vec3>(mesh.vertex_count());
    normals = Buffer<Surface::Point>(mesh.vertex_count());
    corners = Buffer<std::int64_t>(3 * mesh.triangle_count());
    std::size_t at = 0;
    mesh.each_vertex_run([&](std::span<const Surface::Vertex> run, Vec3 origin) {
      for (const Surface::Vertex& vertex : run) {
        points[at] = origin + Surface::widen(vertex.offset);
        normals[at++] = vertex.normal;
      }
    });
    std::int64_t* corner = corners.data();
    mesh.each_triangle_run([&](std::span<const Surface::Triangle> run) {
      for (const Surface::Triangle& triangle : run)
        corner = std::copy_n(triangle.data(), 3, corner);
    });
  }
  return py::make_tuple(memory_of(points), memory_of(normals), memory_of(corners));
}

py::bytes png_of(const py::buffer& pixels, std::size_t height, std::size_t width) {
  const Strided bytes = strided_from(pixels);
  if (height == 0 || width == 0 || bytes.rows != 3 * height * width || bytes.row_bytes != 1) {
    throw py::value_error("a picture has three bytes for each of at least one pixel");
  }
  Image image(width, height);
  std::memcpy(image.writable_row(0).data(), bytes.first.get(), bytes.rows);
  return encode_png(image);
}

}  // namespace codims::python
