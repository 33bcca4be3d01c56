#pragma once

#include <codims/block.hpp>
#include <optional>

#include "apps/rendering/vis_spec.hpp"

namespace codims {

// The axis across a grid that is a sheet rather than a solid.
std::optional<std::size_t> flat_axis(const UniformGrid& grid);

// Settles the projection, and each camera's position, look_at, up and view_height.
void complete_cameras(VisSettings& settings, const Block& block);

}  // namespace codims
