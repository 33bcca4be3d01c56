#pragma once

#include <codims/registry.hpp>
#include <string>

namespace codims {

// Adds a library's programs to the registry, or none of them if it fails. Loading a plug-in again
// does nothing. The library stays loaded until the process ends.
void load_plugin(const std::string& path, Registry& registry);

}  // namespace codims
