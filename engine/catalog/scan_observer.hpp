#pragma once

#include <codims/operator.hpp>
#include <functional>
#include <vector>

#include "metadata/column_sketch.hpp"

namespace codims {

// What some of a source's rows were like.
struct ScanSketch {
  std::uint64_t rows = 0;
  std::vector<metadata::ColumnSketch> columns = {};

  void merge(const ScanSketch& other);
};

// The positions of the columns to sum up. `learned` is called only if every row has gone by.
struct ScanWatch {
  std::vector<std::size_t> columns;
  std::function<void(const ScanSketch&)> learned;
};

// Passes on the rows of a table node.
SplitPtr observe_scan(SplitPtr scan, ScanWatch watch);

}  // namespace codims
