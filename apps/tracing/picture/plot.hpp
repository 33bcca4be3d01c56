#pragma once

#include <codims/buffer.hpp>
#include <functional>

#include "apps/tracing/picture/layout.hpp"
#include "apps/tracing/picture/line_cover.hpp"
#include "apps/tracing/picture/sheet.hpp"

namespace codims::tracing {

// The domain and the paths in it, at several samples for each pixel. A sample keeps the mark that
// is nearest, so threads may draw in any order, and marks get their colours only at the end, when
// the range of the values is known.
class Plot {
 public:
  Plot(const PictureLayout& layout, const Hull& hull);

  // Between projected points. Of paths at one depth, the same id is on top wherever they meet.
  void stroke(Vec3 from, Vec3 to, double width, std::int64_t id, std::uint32_t mark);

  void paint(Sheet& sheet, const std::function<Colour(std::uint32_t mark)>& colour_of) const;

 private:
  LineCover cover_of(Vec3 from, Vec3 to, double width) const;
  void draw_outline(const LineCover& line);
  void draw_in_tile(const LineCover& line, int column, int row, std::uint64_t key);
  std::size_t tile_at(int column, int row) const {
    return static_cast<std::size_t>(row) * tile_columns_ + column;
  }
  std::size_t sample_at(int column, int row) const;
  void fill_wall(std::array<Vec3, 3> corners, std::uint32_t grey);
  Colour sample(std::size_t index, const std::function<Colour(std::uint32_t)>& colour_of) const;

  const PictureLayout& layout_;
  int fineness_;  // samples along a pixel's side
  int tile_columns_;
  int tile_rows_;
  // These two hold the samples of one tile after another.
  Buffer<std::uint32_t> scenery_;  // depth and grey
  Buffer<std::uint64_t> paths_;    // depth, precedence and mark
  // For each tile, a depth and precedence that none of its paths_ is behind. In a crowded picture
  // nearly all strokes are, and cost no more than this test.
  Buffer<std::uint32_t> farthest_;
};

}  // namespace codims::tracing
