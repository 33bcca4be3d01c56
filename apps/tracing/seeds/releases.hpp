#pragma once

#include <codims/batch.hpp>
#include <codims/value.hpp>

#include "apps/tracing/field/timeline.hpp"

// Seeds that are released again and again, by the options "releases" and "release_every".
namespace codims::tracing {

// The options of particles(...) for a bound trace. Where only one of the two is given, the
// releases fill the flow's time.
Options release_options(const Options& trace, const Timeline& timeline);

// How often each seed is released. Throws if the options are wrong.
std::int64_t release_count(const Options& options);

// The first two columns are part_id and time. Release k of seed i has the id i * releases + k.
Batch repeat_releases(const Batch& seeds, const Options& options);

}  // namespace codims::tracing
