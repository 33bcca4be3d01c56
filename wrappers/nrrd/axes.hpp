#pragma once

#include <teem/nrrd.h>

#include "wrappers/nrrd/header.hpp"

namespace codims::nrrd {

// Decides which axes are components, space and time, and fills in the geometry.
void interpret_axes(const Nrrd& nrrd, Header& header);

}  // namespace codims::nrrd
