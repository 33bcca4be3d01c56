#pragma once

#include <codims/value.hpp>

#include "apps/tracing/picture/hull.hpp"

namespace codims::tracing {

// Where things stand in a picture of paths, and its parallel projection. Lengths are in pixels,
// with y downward.
struct PictureLayout {
  // From the options "width", "height", "view" and "title".
  PictureLayout(const Hull& hull, const Options& options);

  // x and y are pixels within the plot, and z is the depth, from 0 at the front to 1.
  Vec3 project(Vec3 point) const {
    const Vec3 offset = point - centre;
    return {plot_width / 2.0 + scale * dot(offset, right),
            plot_height / 2.0 - scale * dot(offset, up), 0.5 - dot(offset, view) / depth};
  }

  int width;
  int height;
  double em;  // the height of the lettering, which other sizes follow
  int plot_left;
  int plot_top;
  int plot_width;
  int plot_height;

  Vec3 view;  // toward the viewer
  Vec3 right;
  Vec3 up;
  Vec3 centre;
  double scale;
  double depth;
};

// Throws if one of those options is wrong.
void check_layout_options(const Options& options);

}  // namespace codims::tracing
