#pragma once

#include <bitset>
#include <codims/dataset.hpp>
#include <cstdint>
#include <span>
#include <string>

// VTK's cell types beyond those of the common format.
namespace codims::vtk {

std::bitset<256> types_among(const Array& cell_types);

// The greatest among the types, or -1 without any. A type that is unknown counts as solid.
int dimension_of(const std::bitset<256>& types);

bool has_higher_order(const std::bitset<256>& types);

// Leaves cells of a higher order their corners, and gives pixels, polygons and polylines a type of
// the common format wherever one fits. The mesh must have been checked.
void simplify_cells(const std::string& path, Mesh& mesh);

inline std::span<const std::uint32_t> list_at(const IndexLists& lists, std::size_t i) {
  const auto ends = lists.ends.values<std::uint32_t>();
  const std::size_t begin = i == 0 ? 0 : ends[i - 1];
  return lists.items.values<std::uint32_t>().subspan(begin, ends[i] - begin);
}

}  // namespace codims::vtk
