#pragma once

namespace codims {

class Registry;

// Registers blocks, visspec, frame_count, raycast and composite, and the types of their values.
void install_rendering(Registry& registry);

}  // namespace codims
