#pragma once

#include <span>
#include <string_view>

#include "wrappers/vtk/piece.hpp"

// VTK marks cells and points as ghosts, which repeat those of another piece and may be out of date,
// or as blanked, which are no part of the data. A mesh loses such cells. An image keeps its
// lattice, and has NaN where it is blanked.
namespace codims::vtk {

bool names_ghost_marks(std::string_view array_name);

// Sets `shown_cells` for the pieces of a mesh, and `marks` for those of one image.
void mark_mesh_pieces(std::span<Piece> pieces);
void mark_image_pieces(std::span<Piece> pieces);

bool has_blanks(const Piece& piece, FieldInfo::Location location);

// From the values of all that the piece stores, those that count. Integers cannot be blanked.
Array shown_values(const Piece& piece, FieldInfo::Location location, const Array& stored);

void keep_shown_cells(const Piece& piece, Mesh& mesh);

}  // namespace codims::vtk
