#pragma once

#include <codims/dataset.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "wrappers/cell_kinds.hpp"

// Which of a file's cells are traced through, and as what.
namespace codims::tracing {

// Only the cells of a mesh's highest dimension hold the flow. The others mark parts of it.
int dimension_of(const Mesh& mesh);

// Ascending, and each once.
std::vector<std::uint32_t> as_set(std::vector<std::uint32_t> ids);

// The VTK numbers of the types that occur, ascending.
std::vector<std::uint8_t> types_in(const Mesh& mesh);

// Throws a data error that names `path` if the cells are not of a kind that can be traced through.
// Returns what a user should know about the way that they are read.
std::vector<std::string> check_traceable(const Geometry& geometry, const std::string& path);

// The corners of a cell, both numbered as in the file.
using Corners = std::vector<std::size_t>;
Corners corners_of(const Geometry& geometry, std::size_t cell);

}  // namespace codims::tracing
