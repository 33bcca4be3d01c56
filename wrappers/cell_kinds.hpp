#pragma once

#include <array>
#include <bitset>
#include <codims/dataset.hpp>
#include <cstdint>
#include <span>

// What each of VTK's cell types is.
namespace codims {

inline constexpr auto vertex_type = static_cast<CellType>(1);
inline constexpr auto poly_vertex_type = static_cast<CellType>(2);
inline constexpr auto line_type = static_cast<CellType>(3);
inline constexpr auto polyline_type = static_cast<CellType>(4);
inline constexpr auto strip_type = static_cast<CellType>(6);
inline constexpr auto polygon_type = static_cast<CellType>(7);
inline constexpr auto pixel_type = static_cast<CellType>(8);
inline constexpr auto pentagonal_prism_type = static_cast<CellType>(15);
inline constexpr auto hexagonal_prism_type = static_cast<CellType>(16);

struct CellKind {
  int dimension = -1;        // -1 if the type is not known
  CellType linear = {};      // the type that has only the corners
  std::uint8_t corners = 0;  // they come first among the points; 0 if all points are corners
  std::uint8_t points = 0;   // 0 if their number varies
  bool higher_order = false;

  bool is_polygonal_prism() const { return corners > 8; }
};

inline constexpr std::array<CellKind, 256> cell_kinds = [] {
  struct HigherOrder {
    std::size_t type;
    std::uint8_t points = 0;
  };
  std::array<CellKind, 256> table{};
  const auto add = [&](int dimension, CellType linear, std::uint8_t corners,
                       std::initializer_list<HigherOrder> forms = {}) {
    table[static_cast<std::size_t>(linear)] = {dimension, linear, corners, corners};
    for (const HigherOrder form : forms) {
      table[form.type] = {dimension, linear, corners, form.points, true};
    }
  };
  add(0, CellType{}, 0);
  add(0, vertex_type, 1);
  add(0, poly_vertex_type, 0);
  add(1, line_type, 2, {{21, 3}, {35, 4}, {68}, {75}});
  add(1, polyline_type, 0);
  add(2, CellType::triangle, 3, {{22, 6}, {34, 7}, {69}, {76}});
  add(2, CellType::quad, 4, {{23, 8}, {28, 9}, {30, 6}, {70}, {77}});
  add(2, pixel_type, 4);
  add(2, polygon_type, 0);
  add(2, strip_type, 0);
  add(3, CellType::tetrahedron, 4, {{24, 10}, {71}, {78}});
  add(3, CellType::voxel, 8);
  add(3, CellType::hexahedron, 8, {{25, 20}, {29, 27}, {33, 24}, {72}, {79}});
  add(3, CellType::wedge, 6, {{26, 15}, {31, 12}, {32, 18}, {73}, {80}});
  add(3, CellType::pyramid, 5, {{27, 13}, {37}, {74}, {81}});
  add(3, pentagonal_prism_type, 10);
  add(3, hexagonal_prism_type, 12);
  add(3, CellType::polyhedron, 0);
  return table;
}();

inline const CellKind& kind_of_cell(std::uint8_t vtk_type) { return cell_kinds[vtk_type]; }

std::bitset<256> types_among(const Array& cell_types);

inline std::span<const std::uint32_t> list_at(const IndexLists& lists, std::size_t index) {
  const auto* ends = reinterpret_cast<const std::uint32_t*>(lists.ends.data.get());
  const auto* items = reinterpret_cast<const std::uint32_t*>(lists.items.data.get());
  return {items + (index == 0 ? 0 : ends[index - 1]), items + ends[index]};
}

}  // namespace codims
