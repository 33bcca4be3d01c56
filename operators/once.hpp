#pragma once

#include <codims/registry.hpp>

namespace codims {

// The table program `once`. All nodes of a plan with the same option `draw` give the rows of the
// one that is opened first.
void add_once(Registry& registry);

}  // namespace codims
