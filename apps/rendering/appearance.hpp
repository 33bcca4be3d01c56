#pragma once

#include <codims/block.hpp>

#include "apps/rendering/transfer_function.hpp"
#include "apps/rendering/vis_spec.hpp"

namespace codims {

// Derives what the visSpec leaves open from the block's whole volume, never from the block's own
// values. Asks for the volume's summary only if colours or opacities are missing.
Appearance appearance_of(const VisSpec& spec, const Block& block);

}  // namespace codims
