#pragma once

#include <codims/program.hpp>

// These write the SURFACE of each row to a file, whose path may hold that row's other columns.
namespace codims {

SinkProgram ply_sink();
SinkProgram stl_sink();

// The sink for .vtp files, which goes on writing all results that have no SURFACE.
SinkProgram with_surfaces(SinkProgram vtp);

}  // namespace codims
