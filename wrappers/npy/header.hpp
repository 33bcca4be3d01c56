#pragma once

#include <codims/array.hpp>
#include <codims/type.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace codims::npy {

struct StoredColumn {
  std::string name;  // empty in a plain array
  Type type;
  ScalarType stored;
  bool swapped;
  std::size_t offset;  // of its first value in the file
  std::size_t stride;
};

// A plain array of one or two dimensions, or a structured one of one.
struct Table {
  std::size_t rows = 0;
  std::vector<StoredColumn> columns = {};
  std::vector<std::string> left_out = {};  // fields that hold no numbers
};

// Checks that all values lie within the file.
Table read_header(const std::string& path, std::string_view file);

}  // namespace codims::npy
