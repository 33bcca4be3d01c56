#pragma once

#include <codims/buffer.hpp>
#include <cstddef>
#include <functional>
#include <vector>

#include "apps/tracing/field/vectors.hpp"

namespace codims::tracing {

// Finds the items near a point. Each node bounds a run of consecutive items, so the items must be
// numbered in spatial order.
class BoxTree {
 public:
  using Visitor = std::function<void(std::size_t item)>;

  BoxTree(std::size_t count, const std::function<Box(std::size_t item)>& box_of);

  // Visits, in ascending order, at least the items whose boxes are within `margin` of the point.
  void search(Vec3 point, double margin, const Visitor& visit) const {
    search(levels_.size() - 1, 0, point, margin, visit);
  }

 private:
  void search(std::size_t level, std::size_t node, Vec3 point, double margin,
              const Visitor& visit) const;

  std::size_t count_;
  std::vector<Buffer<Box>> levels_;  // from the leaves to the root
};

}  // namespace codims::tracing
