#pragma once

#include <codims/block.hpp>
#include <optional>

#include "apps/rendering/vis_spec.hpp"

namespace codims {

// The axis across a volume that is a sheet rather than a solid. May ask for the summary.
std::optional<std::size_t> flat_axis(const Block& block);

// Settles the projection, and each camera's position, look_at, up and view_height.
void complete_cameras(VisSettings& settings, const Block& block);

}  // namespace codims
