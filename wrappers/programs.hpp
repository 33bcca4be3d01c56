#pragma once

#include <codims/program.hpp>
#include <cstddef>
#include <vector>

namespace codims {

TableProgram read_csv_program();
TableProgram points_program();
TableProgram info_program();
TableProgram sqlite_program();

SinkProgram csv_sink();
SinkProgram json_lines_sink();
SinkProgram npy_sink();
SinkProgram sqlite_sink();
SinkProgram polyline_sink();

// The positions of the columns that something above a table node reads.
inline std::vector<std::size_t> needed_columns(const Plan& node) {
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < node.columns.size(); ++i) {
    if (node.columns[i].needed) positions.push_back(i);
  }
  return positions;
}

}  // namespace codims
