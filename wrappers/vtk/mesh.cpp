#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "wrappers/mesh_check.hpp"
#include "wrappers/parallel.hpp"
#include "wrappers/reading.hpp"
#include "wrappers/vtk/cell_types.hpp"
#include "wrappers/vtk/ghosts.hpp"

namespace codims::vtk {
namespace {

using Index = std::uint32_t;

// Below the sign bit, so that a negative 32-bit index is out of range when read as unsigned.
constexpr std::size_t max_indices = INT32_MAX;

void check_size(const std::string& path, std::size_t count) {
  if (count <= max_indices) return;
  bad_file(path, fmt::format("a mesh may have at most {} points, and as many corners of cells",
                             max_indices));
}

// A value that does not fit becomes the largest one, which no check lets through.
template <class To>
Array narrowed(const Array& values) {
  if (scalar_size(values.type) == sizeof(To) && values.type != ScalarType::float32) {
    return {scalar_type_of<To>(), 1, values.size(), values.data};
  }
  const Buffer<To> out(values.size());
  visit_scalar(values.type, [&]<class From>(std::type_identity<From>) {
    if constexpr (std::is_integral_v<From>) {
      for_blocks(out.size(), 1 << 19, [&](std::size_t begin, std::size_t end) {
        const From* in = values.values<From>().data();
        std::transform(in + begin, in + end, &out[begin], [](From value) {
          return std::in_range<To>(value) ? static_cast<To>(value) : std::numeric_limits<To>::max();
        });
      });
    }
  });
  return Array::of(out);
}

const StoredArray* find_cell_array(const Piece& piece, std::string_view name) {
  for (const StoredArray& array : piece.cell_arrays) {
    if (array.name == name) return &array;
  }
  return nullptr;
}

const StoredArray& cell_array(const Piece& piece, std::string_view name) {
  const StoredArray* array = find_cell_array(piece, name);
  if (array == nullptr || array->type >= ScalarType::float32) {
    bad_file(piece.path, fmt::format("<Cells> has no array of integers named \"{}\"", name));
  }
  return *array;
}

Array read_indices(const Piece& piece, std::string_view name, std::size_t most = max_indices) {
  const Array values = cell_array(piece, name).read_all(Alignment::natural, most);
  check_size(piece.path, values.size());
  return narrowed<Index>(values);
}

// Far too many items are refused before they are decompressed. The exact count is checked later.
IndexLists read_lists(const Piece& piece, const Array& ends, std::string_view items) {
  const std::size_t last = ends.tuples == 0 ? 0 : ends.values<Index>().back();
  return {ends, read_indices(piece, items, std::max<std::size_t>(last, 1 << 20))};
}

// A file that is cut during a query reads as zeros, which are sound only as indices of points.
Array apart_from_file(const StoredArray& array, const Array& values) {
  if (array.format != StoredArray::Format::raw || array.storage->compressor != Compressor::none ||
      array.storage->imported.data || scalar_size(array.type) != scalar_size(values.type)) {
    return values;
  }
  const Buffer<std::byte> copy(bytes_of_array(values).size());
  copy_bytes(copy.data(), values.data.get(), copy.size());
  return {values.type, 1, values.size(), copy.owner()};
}

template <class To>
Array read_per_cell(const Piece& piece, std::string_view name) {
  StoredArray array = cell_array(piece, name);
  array.components = 1;
  return apart_from_file(array, narrowed<To>(array.read(piece.cell_count)));
}

Array first_of(const Buffer<Index>& values, std::size_t count) {
  return {ScalarType::uint32, 1, count, values.owner()};
}

IndexLists no_lists() { return {first_of({}, 0), first_of({}, 0)}; }

// The older layout: for each polyhedron its count of faces, and for each face its count of points
// and then the points.
void read_face_stream(const Piece& piece, Mesh& mesh) {
  const Array stream_values = read_indices(piece, "faces");
  const Array stream_ends = read_per_cell<Index>(piece, "faceoffsets");
  const auto stream = stream_values.values<Index>();
  const auto types = mesh.cell_types.values<std::uint8_t>();
  const Buffer<Index> cell_ends(types.size());
  const Buffer<Index> face_ends(stream.size() / 4);
  const Buffer<Index> points(stream.size());
  std::size_t at = 0;
  Index faces = 0;
  Index corners = 0;
  for (std::size_t cell = 0; cell < types.size(); ++cell) {
    const auto require = [&](bool sound) {
      if (!sound) bad_file(piece.path, fmt::format("the faces of cell {} are damaged", cell));
    };
    if (CellType{types[cell]} == CellType::polyhedron) {
      require(at < stream.size());
      for (Index left = stream[at++]; left > 0; --left) {
        require(at < stream.size() && stream[at] >= 3 && stream[at] < stream.size() - at);
        const Index size = stream[at++];
        std::copy_n(&stream[at], size, &points[corners]);
        at += size;
        face_ends[faces++] = corners += size;
      }
      require(at == stream_ends.values<Index>()[cell]);
    }
    cell_ends[cell] = faces;
  }
  const Buffer<Index> face_numbers(faces);
  for (Index face = 0; face < faces; ++face) face_numbers[face] = face;
  mesh.cell_faces = {Array::of(cell_ends), Array::of(face_numbers)};
  mesh.face_points = {first_of(face_ends, faces), first_of(points, corners)};
}

void read_faces(const Piece& piece, Mesh& mesh) {
  if (find_cell_array(piece, "face_connectivity") == nullptr) return read_face_stream(piece, mesh);
  mesh.cell_faces =
      read_lists(piece, read_per_cell<Index>(piece, "polyhedron_offsets"), "polyhedron_to_faces");
  const Array ends =
      apart_from_file(cell_array(piece, "face_offsets"), read_indices(piece, "face_offsets"));
  mesh.face_points = read_lists(piece, ends, "face_connectivity");
}

// The sizes of a piece's share of joined lists.
struct Share {
  const IndexLists* lists;
  std::size_t list_count;  // the lists are all empty if they are not stored
  std::size_t item_range;  // how many things its items can refer to
};

IndexLists join_lists(const std::string& path, std::span<const Share> shares) {
  std::vector<std::array<std::size_t, 3>> starts(1);
  for (const Share& share : shares) {
    const auto [list, item, range] = starts.back();
    starts.push_back(
        {list + share.list_count, item + share.lists->items.size(), range + share.item_range});
  }
  for (const std::size_t total : starts.back()) check_size(path, total);
  const Buffer<Index> ends(starts.back()[0]);
  const Buffer<Index> items(starts.back()[1]);
  const auto copy_shifted = [](const Array& from, Index* to, std::size_t shift) {
    for (const Index index : from.values<Index>()) *to++ = index + static_cast<Index>(shift);
  };
  for_each_index(shares.size(), [&](std::size_t i) {
    const auto [list, item, range] = starts[i];
    std::fill_n(ends.data() + list, shares[i].list_count, static_cast<Index>(item));
    copy_shifted(shares[i].lists->ends, ends.data() + list, item);
    copy_shifted(shares[i].lists->items, items.data() + item, range);
  });
  return {Array::of(ends), Array::of(items)};
}

void read_polygonal_cells(const Piece& piece, Mesh& mesh) {
  std::vector<IndexLists> sections;
  std::vector<std::uint8_t> types;
  for (const auto& [section, type] : polygonal_sections) {
    const std::string offsets = fmt::format("{} offsets", section);
    if (find_cell_array(piece, offsets) == nullptr) continue;
    sections.push_back(
        read_lists(piece, read_indices(piece, offsets), fmt::format("{} connectivity", section)));
    types.insert(types.end(), sections.back().ends.tuples, type);
  }
  if (types.size() != piece.cell_count) {
    bad_file(piece.path, fmt::format("it declares {} cells, but has offsets for {}",
                                     piece.cell_count, types.size()));
  }
  std::vector<Share> shares;
  shares.reserve(sections.size());
  for (const IndexLists& section : sections) shares.push_back({&section, section.ends.tuples, 0});
  mesh.cell_points = join_lists(piece.path, shares);
  mesh.cell_types = array_of(types);
}

Mesh read_stored_cells(const Piece& piece) {
  Mesh mesh{piece.coordinates[0].read(piece.point_count), {}, no_lists(), no_lists(), no_lists()};
  if (piece.kind == Piece::Kind::polygonal) {
    read_polygonal_cells(piece, mesh);
  } else if (piece.cell_count != 0) {
    mesh.cell_types = read_per_cell<std::uint8_t>(piece, "types");
    mesh.cell_points = read_lists(piece, read_per_cell<Index>(piece, "offsets"), "connectivity");
    if (std::memchr(mesh.cell_types.data.get(), static_cast<int>(CellType::polyhedron),
                    piece.cell_count) != nullptr) {
      read_faces(piece, mesh);
    }
  }
  return mesh;
}

Mesh read_piece(const Piece& piece) {
  check_size(piece.path, piece.point_count);
  const bool is_lattice = piece.lattice[0] != 0;
  if (is_lattice) check_size(piece.path, 8 * piece.cell_count);
  Mesh mesh = is_lattice ? lattice_mesh(piece) : read_stored_cells(piece);
  if (is_lattice) mesh.cell_faces = mesh.face_points = no_lists();
  if (mesh.points.type != ScalarType::float32) mesh.points = mesh.points.as(ScalarType::float64);
  check_mesh(piece.path, mesh);
  keep_shown_cells(piece, mesh);
  simplify_cells(piece.path, mesh);
  return mesh;
}

}  // namespace

std::bitset<256> cell_types_in(const Piece& piece) {
  std::bitset<256> types;
  if (piece.cell_count == 0) return types;
  if (piece.lattice[0] != 0) return types.set(lattice_cell_type(piece));
  if (piece.kind == Piece::Kind::unstructured) {
    return types_among(read_per_cell<std::uint8_t>(piece, "types"));
  }
  for (const auto& [section, type] : polygonal_sections) {
    types[type] = find_cell_array(piece, fmt::format("{} offsets", section)) != nullptr;
  }
  return types;
}

Mesh read_mesh(std::span<const Piece> pieces) {
  std::vector<Mesh> meshes(pieces.size());
  for_each_index(pieces.size(), [&](std::size_t i) { meshes[i] = read_piece(pieces[i]); });
  if (meshes.size() == 1) return meshes[0];

  ScalarType point_type = ScalarType::float32;
  for (const Mesh& mesh : meshes) point_type = std::max(point_type, mesh.points.type);
  std::vector<Array> points;
  std::vector<Array> types;
  std::vector<Share> cell_points;
  std::vector<Share> cell_faces;
  std::vector<Share> face_points;
  bool has_faces = false;
  for (const Mesh& mesh : meshes) {
    const std::size_t faces = mesh.face_points.ends.tuples;
    has_faces = has_faces || faces != 0;
    points.push_back(mesh.points.as(point_type));
    types.push_back(mesh.cell_types);
    cell_points.push_back({&mesh.cell_points, mesh.cell_types.tuples, mesh.points.tuples});
    cell_faces.push_back({&mesh.cell_faces, mesh.cell_types.tuples, faces});
    face_points.push_back({&mesh.face_points, faces, mesh.points.tuples});
  }
  const std::string& path = pieces[0].path;
  return {concatenate(points), concatenate(types), join_lists(path, cell_points),
          has_faces ? join_lists(path, cell_faces) : no_lists(), join_lists(path, face_points)};
}

}  // namespace codims::vtk
