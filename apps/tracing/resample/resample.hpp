#pragma once

#include <codims/dataset.hpp>
#include <codims/runtime.hpp>
#include <memory>

namespace codims::tracing {

// The fields of any mesh as float32 scalars on a uniform grid, with NaN outside the mesh. A vector
// gives its length. Reads the options "resolution", "low", "high" and "smooth" of resample(...).
// The runtime must outlive every read.
std::shared_ptr<const Dataset> resampled(std::shared_ptr<const Dataset> mesh,
                                         const Options& options, Runtime& runtime);

}  // namespace codims::tracing
