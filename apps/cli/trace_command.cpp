#include "apps/cli/command.hpp"
#include "apps/tracing/trace_query.hpp"

namespace codims::cli {

Command trace_command() {
  return {
      .name = "trace",
      .summary = "Trace particles through a flow",
      .flags =
          {{"FLOW", Type::text, "A mesh or grid with a velocity field, or a series", true},
           {"--seeds", Type::text,
            "A file of starting points, X,Y,Z, or line:, plane:, lattice:, box:, sphere: or patch:",
            true},
           {"--field", Type::text, "The velocity, if the flow has several vector fields"},
           {"--dt", Type::real,
            "The time step, negative to trace backward; by default, from the flow"},
           {"--steps", Type::integer, "The most steps of a particle; by default, from the flow"},
           {"--t0", Type::real, "When seeds without a time start; by default, when the flow does"},
           {"--method", Type::text, "rk4 (the default), rk45 or euler"},
           {"--tolerance", Type::real, "The error of an rk45 step, as a share of the mesh's width"},
           {"--sample", Type::text, "Other fields to give along the paths, such as p,T"},
           {"--ends", Type::boolean, "Keep only the last row of each particle"},
           {"--every", Type::integer, "Keep only every N-th step, and each particle's last"},
           {"--until", Type::real, "The time at which all particles stop"},
           {"--frozen", Type::real, "Trace streamlines of the flow as it is at this time"},
           {"--period", Type::real, "Repeat the series with this period"},
           {"--releases", Type::integer, "Release each seed this many times, for streaklines"},
           {"--release-every", Type::real, "The time between a seed's releases"},
           {"--color", Type::text,
            "In a .png: speed (the default), a column, or a field of the flow"},
           {"--view", Type::text, "In a .png: the direction X,Y,Z to look from"},
           {"--title", Type::text, "In a .png: a heading"},
           {"--width", Type::integer, "In a .png: its width in pixels"},
           {"--height", Type::integer, "In a .png: its height in pixels"}},
      .query = trace_query};
}

}  // namespace codims::cli
