#pragma once

#include <codims/block.hpp>

#include "apps/rendering/vis_spec.hpp"

namespace codims {

// Derives all that the visSpec leaves open from the block's whole volume, never from the block's
// own values. Asks for the volume's summary only if the camera, colours or opacities are missing.
VisSettings completed(const VisSettings& spec, const Block& block);

}  // namespace codims
