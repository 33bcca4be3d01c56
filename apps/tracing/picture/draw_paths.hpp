#pragma once

#include <codims/registry.hpp>

namespace codims::tracing {

void add_draw_paths(Registry& registry);

}  // namespace codims::tracing
