#pragma once

#include <bit>
#include <numeric>
#include <tuple>
#include <vector>

#include "apps/tracing/field/groups.hpp"
#include "apps/tracing/field/sides.hpp"

// Finds which cells share faces. A face is known by its mark: the sum of the scrambled numbers of
// its distinct corners, which is the same from both sides.
namespace codims::tracing {

// A face that has yet to meet its twin.
struct LoneFace {
  static constexpr std::uint64_t side_bits = 7;

  std::uint64_t mark = 0;  // with its side in the last bits
  std::uint32_t cell = 0;
  std::uint32_t mark_of_cell = 0;

  std::size_t side() const { return mark & side_bits; }

  // A cell that is stored twice is not its own neighbour. Half of all faces meet their twin, so
  // this has no branch.
  bool is_twin_of(const LoneFace& other) const {
    return static_cast<bool>(static_cast<int>((mark ^ other.mark) <= side_bits) &
                             static_cast<int>(mark_of_cell != other.mark_of_cell));
  }
};

// In spatial order most twins follow each other closely, so faces wait in a table that fits in the
// cache. Returns those that were pushed out of it or are still there.
template <class Cell>
std::vector<LoneFace> join_near_faces(std::span<Cell> cells, std::size_t begin, std::size_t end) {
  std::vector<LoneFace> waiting(std::min<std::size_t>(std::bit_ceil(end - begin) * 2, 8192));
  const int shift = std::countl_zero(waiting.size() - 1);
  std::vector<LoneFace> lone;
  for (auto cell = static_cast<std::uint32_t>(begin); cell < end; ++cell) {
    const auto marks = cells[cell].face_marks();
    const auto mark_of_cell =
        static_cast<std::uint32_t>(std::accumulate(marks.begin(), marks.end(), std::uint64_t{0}));
    cells[cell].neighbours.fill(no_neighbour);
    for (std::size_t side = 0; side < marks.size(); ++side) {
      if (marks[side] == 0) continue;
      const std::uint64_t mark = (marks[side] & ~LoneFace::side_bits) | side;
      LoneFace& place = waiting[mark >> shift];
      const LoneFace other = place;
      const std::uint64_t unless_met = other.is_twin_of({mark, cell, mark_of_cell}) - 1ULL;
      if ((other.mark & unless_met) != 0) lone.push_back(other);
      const std::uint32_t none = no_neighbour & unless_met;
      const std::uint32_t twin = other.cell ^ ((other.cell ^ cell) & none);
      cells[cell].neighbours[side] = other.cell | none;
      cells[twin].neighbours[other.side() ^ ((other.side() ^ side) & none)] = cell | none;
      place = {mark & unless_met, cell, mark_of_cell};
    }
  }
  std::copy_if(waiting.begin(), waiting.end(), std::back_inserter(lone),
               [](const LoneFace& face) { return face.mark != 0; });
  return lone;
}

template <class Cell>
void join_far_faces(std::span<Cell> cells, std::span<const LoneFace> faces) {
  const std::size_t group_count = faces.size() / 4 + 1;
  const Groups groups(faces.size(), group_count,
                      [&](std::size_t i) { return (faces[i].mark >> 32) * group_count >> 32; });
  for_ranges(group_count, 4096, [&](std::size_t begin, std::size_t end) {
    // Copied first, since a short loop waits for many scattered faces at once.
    const std::uint32_t first = groups.starts[begin];
    std::vector<LoneFace> sorted(groups.starts[end] - first);
    for (std::size_t i = 0; i < sorted.size(); ++i) sorted[i] = faces[groups.members[first + i]];
    for (std::size_t group = begin; group < end; ++group) {
      const auto stop = sorted.begin() + (groups.starts[group + 1] - first);
      auto a = sorted.begin() + (groups.starts[group] - first);
      std::sort(a, stop, [](const LoneFace& x, const LoneFace& y) {
        return std::tie(x.mark, x.cell) < std::tie(y.mark, y.cell);
      });
      for (; stop - a > 1; ++a) {
        const LoneFace& b = a[1];
        if (!a->is_twin_of(b)) continue;
        cells[a->cell].neighbours[a->side()] = b.cell;
        cells[b.cell].neighbours[b.side()] = a->cell;
        ++a;
      }
    }
  });
}

// Sets the `neighbours` of all cells from their `face_marks()`, in which 0 is a side with no face.
// Of three cells on one face, two are joined, and the third has a seam there. The result does not
// depend on the number of threads.
template <class Cell>
void join_faces(std::span<Cell> cells) {
  constexpr std::size_t run = 32768;
  std::vector<std::vector<LoneFace>> lone((cells.size() + run - 1) / run);
  for_each_index(lone.size(), 1, [&](std::size_t i) {
    lone[i] = join_near_faces(cells, i * run, std::min(cells.size(), (i + 1) * run));
  });
  std::vector<std::size_t> starts{0};
  for (const std::vector<LoneFace>& some : lone) starts.push_back(starts.back() + some.size());
  const Buffer<LoneFace> all(starts.back());
  for_each_index(lone.size(), 1, [&](std::size_t i) {
    const std::vector<LoneFace> some = std::move(lone[i]);
    std::copy(some.begin(), some.end(), all.begin() + starts[i]);
  });
  join_far_faces<Cell>(cells, all.span());
}

}  // namespace codims::tracing
