#include "apps/tracing/field/box_tree.hpp"

#include "apps/tracing/field/parallel.hpp"

namespace codims::tracing {
namespace {

constexpr std::size_t fan_out = 8;

Buffer<Box> bound_runs(std::size_t count, const std::function<Box(std::size_t)>& box_of) {
  Buffer<Box> runs((count + fan_out - 1) / fan_out);
  for_each_index(runs.size(), 1024, [&](std::size_t run) {
    Box box;
    for (std::size_t i = run * fan_out; i < std::min(count, (run + 1) * fan_out); ++i) {
      box.include(box_of(i));
    }
    runs[run] = box;
  });
  return runs;
}

}  // namespace

BoxTree::BoxTree(std::size_t count, const std::function<Box(std::size_t)>& box_of)
    : count_(count), levels_{bound_runs(count, box_of)} {
  while (levels_.back().size() > 1) {
    const Buffer<Box> below = levels_.back();
    levels_.push_back(bound_runs(below.size(), [&](std::size_t i) { return below[i]; }));
  }
}

void BoxTree::search(std::size_t level, std::size_t node, Vec3 point, double margin,
                     const Visitor& visit) const {
  const std::size_t below = level == 0 ? count_ : levels_[level - 1].size();
  for (std::size_t i = node * fan_out; i < std::min(below, (node + 1) * fan_out); ++i) {
    if (level == 0) {
      visit(i);
    } else if (levels_[level - 1][i].holds(point, margin)) {
      search(level - 1, i, point, margin, visit);
    }
  }
}

}  // namespace codims::tracing
