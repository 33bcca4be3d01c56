#pragma once

#include <codims/dataset.hpp>
#include <codims/runtime.hpp>

// A flow that is frozen, repeated or cut short is the same data set with other times, so the
// integrator knows nothing of it.
namespace codims::tracing {

// Checks "frozen", "period" and "until", and writes the span of time that they call for into the
// options. Returns the data set as it is then seen.
std::shared_ptr<const Dataset> bind_time(Options& options, std::shared_ptr<const Dataset> stored,
                                         Runtime& runtime);

// The data set itself, unless bind_time has asked for something else.
std::shared_ptr<const Dataset> view_in_time(std::shared_ptr<const Dataset> stored,
                                            const Options& options, Runtime& runtime);

}  // namespace codims::tracing
