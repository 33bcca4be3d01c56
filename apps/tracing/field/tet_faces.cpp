#include "apps/tracing/field/tet_faces.hpp"

#include <bit>
#include <vector>

#include "apps/tracing/field/groups.hpp"
#include "apps/tracing/field/parallel.hpp"

namespace codims::tracing {
namespace {

// Pairs up the faces that have the same lowest point, which are few enough to stay in the cache.
class FaceTable {
 public:
  explicit FaceTable(std::span<Tet> cells) : cells_(cells) {}

  void reset(std::size_t face_count) {
    shift_ = std::countl_zero(std::uint64_t{4} * face_count | 1);
    keys_.assign(std::size_t{1} << (64 - shift_), vacant);
    if (faces_.size() < keys_.size()) faces_.resize(keys_.size());
  }

  // The face of `cell` that is opposite `corner`, and whose two higher points are given.
  void add(std::uint32_t cell, std::uint32_t corner, std::uint32_t middle, std::uint32_t highest) {
    const std::uint64_t key = std::uint64_t{middle} << 32 | highest;
    std::size_t slot = key * 0x9e3779b97f4a7c15 >> shift_;
    while (keys_[slot] != vacant && keys_[slot] != key) slot = (slot + 1) & (keys_.size() - 1);

    // Half of the faces find their twin, so a branch here would be mispredicted. A face without
    // one writes no_neighbour to itself.
    const bool met = keys_[slot] == key;
    const std::array<Face, 2> candidates{Face{cell, corner}, faces_[slot]};
    const Face twin = candidates[met ? 1 : 0];
    const std::uint32_t unless_met = met ? 0 : no_neighbour;
    cells_[cell].neighbours[corner] = twin.cell | unless_met;
    cells_[twin.cell].neighbours[twin.corner] = cell | unless_met;
    keys_[slot] = key;
    faces_[slot] = twin;
  }

 private:
  struct Face {
    std::uint32_t cell;
    std::uint32_t corner;
  };
  static constexpr std::uint64_t vacant = 0;

  std::span<Tet> cells_;
  std::vector<std::uint64_t> keys_;
  std::vector<Face> faces_;
  int shift_ = 0;
};

}  // namespace

void join_faces(std::span<Tet> cells, std::span<const std::uint32_t> first_cells) {
  const std::size_t point_count = first_cells.size() - 1;
  const Groups by_second(cells.size(), point_count,
                         [&](std::size_t cell) { return cells[cell].corners[1]; });
  for_ranges(point_count, 1024, [&](std::size_t begin, std::size_t end) {
    FaceTable table(cells);
    for (std::size_t point = begin; point < end; ++point) {
      const std::size_t lowest_in = first_cells[point + 1] - first_cells[point];
      table.reset(3 * lowest_in + by_second[point].size());
      for (std::uint32_t cell = first_cells[point]; cell < first_cells[point + 1]; ++cell) {
        const auto [lowest, b, c, d] = cells[cell].corners;
        table.add(cell, 1, c, d);
        table.add(cell, 2, b, d);
        table.add(cell, 3, b, c);
      }
      for (const std::uint32_t cell : by_second[point]) {
        table.add(cell, 0, cells[cell].corners[2], cells[cell].corners[3]);
      }
    }
  });
}

}  // namespace codims::tracing
