#pragma once

#include <codims/dataset.hpp>

namespace codims {

// Bit for bit.
bool is_same_geometry(const Geometry& a, const Geometry& b);

}  // namespace codims
