#pragma once

#include <codims/registry.hpp>

namespace codims {

// The file formats, and the user programs of the modules that this build includes.
Registry standard_registry();

}  // namespace codims
