#pragma once

#include "wrappers/nrrd/fields.hpp"

namespace codims::nrrd {

// Decides which axes are components, space and time, and fills in the geometry.
void interpret_axes(const SpaceFields& space, VolumeLayout& header);

}  // namespace codims::nrrd
