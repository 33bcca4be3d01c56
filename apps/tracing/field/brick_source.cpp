#include "apps/tracing/field/brick_source.hpp"

#include <fmt/core.h>

#include <codims/error.hpp>

#include "apps/tracing/field/parallel.hpp"

namespace codims::tracing {
namespace {

// Six sides of each are numbered in 32 bits.
constexpr std::size_t most_bricks = UINT32_MAX / 6;

struct Recipe {
  bool known = false;
  Brick::Form form = {};
  std::array<std::uint8_t, 8> order = {};  // which of the cell's points each corner is
};

constexpr std::array<Recipe, 256> recipes = [] {
  std::array<Recipe, 256> table{};
  const auto add = [&](CellType type, Brick::Form form, std::array<std::uint8_t, 8> order) {
    table[static_cast<std::size_t>(type)] = {true, form, order};
  };
  add(CellType::hexahedron, Brick::cube, {0, 1, 3, 2, 4, 5, 7, 6});
  add(CellType::voxel, Brick::cube, {0, 1, 2, 3, 4, 5, 6, 7});
  add(CellType::pyramid, Brick::pyramid, {0, 1, 3, 2, 4, 4, 4, 4});
  add(CellType::wedge, Brick::prism, {0, 1, 2, 2, 3, 4, 5, 5});
  add(CellType::tetrahedron, Brick::simplex, {0, 1, 2, 2, 3, 3, 3, 3});
  add(CellType::quad, Brick::square, {0, 1, 3, 2, 0, 1, 3, 2});
  add(pixel_type, Brick::square, {0, 1, 2, 3, 0, 1, 2, 3});
  add(CellType::triangle, Brick::triangle, {0, 1, 2, 2, 0, 1, 2, 2});
  return table;
}();

}  // namespace

BrickSource::BrickSource(const Geometry& geometry, const std::string& path)
    : mesh_(std::get<Mesh>(geometry.shape)),
      types_(mesh_.cell_types.values<std::uint8_t>()),
      dimension_(dimension_of(mesh_)),
      plane_(dimension_ == 2 ? plane_of(geometry, path) : Plane()),
      cut_(cut_cells(geometry, dimension_, most_bricks)) {
  if (types_.size() + cut_.parts.size() > most_bricks) {
    throw Error(ErrorKind::data,
                fmt::format("\"{}\" has more than {} cells and parts of cells, too many to trace",
                            path, most_bricks));
  }
  for (std::size_t type = 0; type < traced_as_.size(); ++type) {
    const CellKind& kind = kind_of_cell(static_cast<std::uint8_t>(type));
    if (kind.dimension == dimension_) traced_as_[type] = kind.linear;
  }
}

inline BrickSource::Piece BrickSource::piece(std::size_t number) const {
  if (number < types_.size()) {
    return {traced_as_[types_[number]], list_at(mesh_.cell_points, number).data(),
            static_cast<std::uint32_t>(number)};
  }
  const CellPart& part = cut_.parts[number - types_.size()];
  return {part.type, part.ids.data(), part.cell};
}

Buffer<std::uint32_t> BrickSource::lowest_corners(std::span<const std::uint32_t> ranks) const {
  Buffer<std::uint32_t> lowest(types_.size() + cut_.parts.size());
  for_each_index(lowest.size(), 8192, [&](std::size_t number) {
    const Piece cell = piece(number);
    const Recipe& recipe = recipes[static_cast<std::size_t>(cell.type)];
    std::uint32_t least = UINT32_MAX;
    if (recipe.known) {
      for (const std::uint8_t point : recipe.order) least = std::min(least, ranks[cell.ids[point]]);
    }
    lowest[number] = least;
  });
  return lowest;
}

// In two loops, since a short one waits for many scattered cells at once.
void BrickSource::make(std::span<const std::uint32_t> numbers, std::span<const std::uint32_t> ranks,
                       Brick* bricks) const {
  std::array<Piece, most_at_once> cells;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    cells[i] = piece(numbers[i]);
    __builtin_prefetch(cells[i].ids);
  }
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const Recipe& recipe = recipes[static_cast<std::size_t>(cells[i].type)];
#pragma GCC unroll 8
    for (std::size_t k = 0; k < 8; ++k) bricks[i].corners[k] = ranks[cells[i].ids[recipe.order[k]]];
    bricks[i].id_in_file = cells[i].cell;
    bricks[i].form = recipe.form;
  }
}

}  // namespace codims::tracing
