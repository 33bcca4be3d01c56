#pragma once

#include <codims/buffer.hpp>
#include <functional>

#include "apps/tracing/picture/layout.hpp"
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
  template <class Put>
  void cover_line(Vec3 from, Vec3 to, double width, const Put& put) const;
  void fill_wall(std::array<Vec3, 3> corners, std::uint32_t grey);
  Colour sample(std::size_t index, const std::function<Colour(std::uint32_t)>& colour_of) const;

  const PictureLayout& layout_;
  int fineness_;  // samples along a pixel's side
  int columns_;
  int rows_;
  Buffer<std::uint32_t> scenery_;  // depth and grey
  Buffer<std::uint64_t> paths_;    // depth, precedence and mark
};

}  // namespace codims::tracing
