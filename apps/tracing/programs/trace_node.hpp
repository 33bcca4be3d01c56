#pragma once

#include <codims/program.hpp>

// A bound trace node has one input: part_id, time and point of each seed, and then any columns
// that the node repeats in each of that particle's rows, after its own.
//
// Its expressions read its own columns. A particle stops at the first row for which one of them is
// not true. Beside the options that users give, "from_step" and "to_step" limit the rows.
namespace codims::tracing {

enum TraceColumn : std::uint8_t {
  part_id_column,
  step_column,
  time_column,
  point_column,
  status_column,
  first_detail_column,  // see path_details.hpp
};

inline constexpr std::size_t seed_columns = 3;

// In a steady flow, paths up to this long come whole, one after another, in one wave.
inline constexpr std::int64_t longest_window = 4096;

std::unique_ptr<Stepper> make_tracer(const Plan& node, Runtime& runtime);

}  // namespace codims::tracing
