#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "wrappers/sinks/spool.hpp"

namespace codims::polylines {

// Consecutive rows of one path.
struct Run {
  std::int64_t path;
  std::uint64_t first_row;
  std::uint32_t rows;
  std::uint32_t label;  // the code of its last row's text
};

// Brings the runs of each path together in bounded memory, by a merge sort on disk.
class RunSorter {
 public:
  explicit RunSorter(const std::string& output_path, std::size_t runs_in_memory = 1 << 19)
      : spool_(output_path), runs_in_memory_(runs_in_memory) {}

  // In the order of their rows.
  void add(const Run& run);

  // By path, and then by row. This is the last call.
  void for_each(const std::function<void(const Run&)>& visit);

 private:
  void spill();

  Spool spool_;  // sorted stretches of runs_in_memory_ runs
  std::size_t runs_in_memory_;
  std::vector<Run> runs_;
};

}  // namespace codims::polylines
