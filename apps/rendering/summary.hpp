#pragma once

#include <codims/block.hpp>
#include <cstddef>
#include <functional>
#include <memory>

#include "apps/rendering/volume_series.hpp"

namespace codims {

// One of eight, numbered with x varying fastest.
inline Index3 grid_corner(const Index3& size, std::size_t i) {
  return {i % 2 * (size[0] - 1), i / 2 % 2 * (size[1] - 1), i / 4 % 2 * (size[2] - 1)};
}

// The axis across a grid that is one cell thick, or much thinner than it is wide.
std::optional<std::size_t> thin_axis(const UniformGrid& grid);

// Summarizes `count` snapshots from a fixed sample of their voxels, holding one at a time.
VolumeSummary summarize(std::size_t count,
                        const std::function<std::shared_ptr<const Snapshot>(std::size_t)>& read);

}  // namespace codims
