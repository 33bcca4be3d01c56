#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "apps/rendering/vis_spec.hpp"

namespace codims {

std::vector<std::string> color_map_names();

// The stops of the map with that name, by ascending value, with its first colour at `from` and its
// last at `to`. `from` may be the greater.
std::vector<ColorStop> color_map(std::string_view name, double from, double to);

// Linear between the stops, and constant beyond them.
Vec3 color_at(const std::vector<ColorStop>& stops, double value);

// Colours of about equal strength, of which those with near numbers are far apart.
Vec3 distinct_color(std::size_t number);

}  // namespace codims
