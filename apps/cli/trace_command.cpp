#include "apps/cli/command.hpp"
#include "apps/tracing/trace_query.hpp"

namespace codims::cli {

Command trace_command() {
  return {
      .name = "trace",
      .summary = "Trace particles through a flow",
      .flags =
          {{"FLOW", Type::text, "A mesh or grid with a velocity field, or a series", true},
           {"--seeds", Type::text, "A table of starting points, with the columns x, y, z", true},
           {"--field", Type::text, "The velocity, if the flow has several vector fields"},
           {"--dt", Type::real,
            "The time step, negative to trace backward; by default, from the flow"},
           {"--steps", Type::integer, "The most steps of a particle; by default, from the flow"},
           {"--t0", Type::real, "When seeds without a time start; by default, when the flow does"},
           {"--method", Type::text, "rk4 (the default) or euler"},
           {"--ends", Type::boolean, "Keep only the last row of each particle"}},
      .query = trace_query};
}

}  // namespace codims::cli
