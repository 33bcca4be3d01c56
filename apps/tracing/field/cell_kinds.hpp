#pragma once

#include <codims/dataset.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

// Which of a file's cells are traced through, and as what.
namespace codims::tracing {

inline constexpr auto strip_type = static_cast<CellType>(6);
inline constexpr auto polygon_type = static_cast<CellType>(7);
inline constexpr auto pixel_type = static_cast<CellType>(8);
inline constexpr auto pentagonal_prism_type = static_cast<CellType>(15);
inline constexpr auto hexagonal_prism_type = static_cast<CellType>(16);

struct CellKind {
  int dimension = -1;       // -1 if the type is not known
  CellType linear = {};     // the type that has only the corners
  std::size_t corners = 0;  // they come first among the points; 0 if all points are corners

  bool is_polygonal_prism() const { return corners > 8; }
};

const CellKind& kind_of_cell(std::uint8_t vtk_type);

// Only the cells of a mesh's highest dimension hold the flow. The others mark parts of it.
int dimension_of(const Mesh& mesh);

inline std::span<const std::uint32_t> list_at(const IndexLists& lists, std::size_t index) {
  const auto* ends = reinterpret_cast<const std::uint32_t*>(lists.ends.data.get());
  const auto* items = reinterpret_cast<const std::uint32_t*>(lists.items.data.get());
  return {items + (index == 0 ? 0 : ends[index - 1]), items + ends[index]};
}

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
