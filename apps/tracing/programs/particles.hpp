#pragma once

#include <codims/program.hpp>

namespace codims::tracing {

// If `column` is the time of particles that were given none, makes it `time`.
void release_by_default_at(Plan& relation, ColumnId column, double time, const Registry& registry);

}  // namespace codims::tracing
