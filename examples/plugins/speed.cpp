// A scalar program:  SELECT speed(u, v) FROM 'probes.csv'
#include <cmath>
#include <codims/plugin.hpp>

// The spans have equal lengths and rows with a NULL are left out, so the loop needs no checks.
static void speed(std::span<const double> u, std::span<const double> v, std::span<double> out) {
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = std::hypot(u[i], v[i]);
}

CODIMS_PLUGIN(speed, registry) {
  // The cost is a first guess; the eddy replaces it with what it measures.
  registry.add_scalar("speed", speed,
                      {.cost_per_row_ns = 10, .summary = "The length of the vector (a, b)."});
}
