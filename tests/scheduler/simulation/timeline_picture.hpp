#pragma once

#include <string>

#include "scheduler/timeline.hpp"

namespace codims::scheduling {

// A row for each node, with as many lanes as it had instances at once.
std::string to_svg(const Timeline& timeline);

}  // namespace codims::scheduling
