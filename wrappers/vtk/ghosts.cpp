#include "wrappers/vtk/ghosts.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "wrappers/reading.hpp"
#include "wrappers/vtk/cell_types.hpp"

namespace codims::vtk {
namespace {

using Location = FieldInfo::Location;
using Marks = std::vector<std::uint8_t>;

constexpr std::uint8_t ghost_mark = 1;
constexpr std::uint8_t blank_mark = 2;

// Before VTK 6.3, a file counted the layers of ghosts.
constexpr std::string_view ghost_levels = "vtkGhostLevels";

// Empty if the piece has no such array. VTK too heeds only one of bytes.
Marks stored_marks(const Piece& piece, Location location) {
  constexpr unsigned duplicate = 1;
  constexpr unsigned hidden_point = 2;
  constexpr unsigned refined_or_hidden_cell = 8 | 32;
  const unsigned hidden = location == Location::points ? hidden_point : refined_or_hidden_cell;
  for (const StoredField& field : piece.ghost_marks) {
    if (field.info.location != location || field.values.type != ScalarType::uint8 ||
        field.values.components != 1) {
      continue;
    }
    const Array stored = field.values.read(piece.tuples(location));
    const auto bytes = stored.values<std::uint8_t>();
    const bool levels = field.info.name == ghost_levels;
    Marks marks(bytes.size());
    std::transform(bytes.begin(), bytes.end(), marks.begin(), [=](unsigned bits) {
      if (levels) bits = bits == 0 ? 0 : duplicate;
      return ((bits & duplicate) != 0 ? ghost_mark : 0) | ((bits & hidden) != 0 ? blank_mark : 0);
    });
    return marks;
  }
  return {};
}

bool any_marked(const Marks& marks, std::uint8_t bits = ghost_mark | blank_mark) {
  return std::any_of(marks.begin(), marks.end(), [=](unsigned mark) { return (mark & bits) != 0; });
}

template <class Visit>
void for_each_corner(const ImageExtent& image, Visit visit) {
  const auto points = image.size(Location::points);
  const auto cells = image.size(Location::cells);
  for (std::size_t corner = 0; corner < 8; ++corner) {
    std::array<std::size_t, 3> shift{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      shift[axis] = points[axis] > 1 ? corner >> axis & 1 : 0;
    }
    for (std::size_t row = 0; row < cells[1] * cells[2]; ++row) {
      const std::size_t y = row % cells[1] + shift[1];
      const std::size_t z = row / cells[1] + shift[2];
      const std::size_t first = (z * points[1] + y) * points[0] + shift[0];
      for (std::size_t x = 0; x < cells[0]; ++x) visit(row * cells[0] + x, first + x);
    }
  }
}

IndexLists chosen_lists(const IndexLists& lists, std::span<const std::uint32_t> chosen) {
  const Buffer<std::uint32_t> ends(chosen.size());
  std::vector<std::uint32_t> items;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const auto own = list_at(lists, chosen[i]);
    items.insert(items.end(), own.begin(), own.end());
    ends[i] = static_cast<std::uint32_t>(items.size());
  }
  return {Array::of(ends), array_of(items)};
}

Array chosen_tuples(const Array& values, std::span<const std::uint32_t> chosen) {
  const std::size_t width = values.components * scalar_size(values.type);
  const std::shared_ptr<std::byte> out = allocate(chosen.size(), width);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    std::memcpy(out.get() + i * width, values.data.get() + chosen[i] * width, width);
  }
  return {values.type, values.components, chosen.size(), out};
}

template <class Real>
Array blanked(const Array& values, const Marks& marks) {
  const Buffer<Real> out(values.size());
  std::memcpy(out.data(), values.data.get(), out.size() * sizeof(Real));
  for (std::size_t i = 0; i < marks.size(); ++i) {
    if ((marks[i] & blank_mark) != 0)
      std::fill_n(&out[i * values.components], values.components, NAN);
  }
  return Array::of(out, values.components);
}

}  // namespace

bool names_ghost_marks(std::string_view array_name) {
  return array_name == "vtkGhostType" || array_name == ghost_levels;
}

void mark_mesh_pieces(std::span<Piece> pieces) {
  for (Piece& piece : pieces) {
    Marks cells = stored_marks(piece, Location::cells);
    if (const Marks points = stored_marks(piece, Location::points);
        any_marked(points, blank_mark)) {
      const Mesh mesh = read_mesh({&piece, 1});
      cells.resize(piece.cell_count);
      for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        for (const std::uint32_t point : list_at(mesh.cell_points, cell)) {
          cells[cell] |= points[point] & blank_mark;
        }
      }
    }
    if (!any_marked(cells)) continue;
    std::vector<std::uint32_t>& shown = piece.shown_cells.emplace();
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
      if (cells[cell] == 0) shown.push_back(static_cast<std::uint32_t>(cell));
    }
  }
}

// Where only cells are marked, a point has the marks that all its cells have. Where only points
// are, a cell is blanked with any of its corners.
void mark_image_pieces(std::span<Piece> pieces) {
  for (Piece& piece : pieces) {
    Marks points = stored_marks(piece, Location::points);
    Marks cells = stored_marks(piece, Location::cells);
    if (points.empty() && any_marked(cells)) {
      points.assign(piece.point_count, ghost_mark | blank_mark);
      for_each_corner(piece.image.value(),
                      [&](std::size_t cell, std::size_t point) { points[point] &= cells[cell]; });
    } else if (cells.empty() && any_marked(points, blank_mark)) {
      cells.resize(piece.cell_count);
      for_each_corner(piece.image.value(), [&](std::size_t cell, std::size_t point) {
        cells[cell] |= points[point] & blank_mark;
      });
    }
    if (any_marked(points)) piece.point_marks = std::move(points);
    if (any_marked(cells)) piece.cell_marks = std::move(cells);
  }
}

bool has_blanks(const Piece& piece, Location location) {
  return any_marked(piece.marks(location), blank_mark);
}

Array shown_values(const Piece& piece, Location location, const Array& stored) {
  if (location == Location::cells && piece.shown_cells) {
    return chosen_tuples(stored, *piece.shown_cells);
  }
  if (stored.type < ScalarType::float32 || !has_blanks(piece, location)) return stored;
  return stored.type == ScalarType::float32 ? blanked<float>(stored, piece.marks(location))
                                            : blanked<double>(stored, piece.marks(location));
}

void keep_shown_cells(const Piece& piece, Mesh& mesh) {
  if (!piece.shown_cells) return;
  mesh.cell_types = chosen_tuples(mesh.cell_types, *piece.shown_cells);
  for (IndexLists* lists : {&mesh.cell_points, &mesh.cell_faces}) {
    if (lists->ends.tuples != 0) *lists = chosen_lists(*lists, *piece.shown_cells);
  }
}

}  // namespace codims::vtk
