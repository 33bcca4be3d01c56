#pragma once

#include <codims/program.hpp>

namespace codims {

// Writes the IMAGE of each row to a file, whose path may hold that row's other columns.
SinkProgram png_sink();
SinkProgram mp4_sink();

}  // namespace codims
