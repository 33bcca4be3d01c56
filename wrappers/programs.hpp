#pragma once

#include <codims/program.hpp>
#include <cstddef>
#include <string>
#include <vector>

namespace codims {

TableProgram read_csv_program();
TableProgram read_npy_program();
TableProgram points_program();
TableProgram info_program();
TableProgram sqlite_program();

SinkProgram csv_sink();
SinkProgram json_lines_sink();
SinkProgram npy_sink();
SinkProgram sqlite_sink();
SinkProgram polyline_sink();
SinkProgram volume_sink();

// Gives a table node its columns, with names made distinct.
void add_columns(Plan& node, Schema schema, Planner& planner);

// The positions of the columns that something above a table node reads.
std::vector<std::size_t> needed_columns(const Plan& node);

// For Runtime::shared, so that binding and running look at a file once.
std::string call_key(const Call& call);

// For a format that cannot be written from start to end.
[[noreturn]] void refuse_stream(const std::string& path);

}  // namespace codims
