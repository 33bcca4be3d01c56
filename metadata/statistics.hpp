#pragma once

#include <map>
#include <optional>
#include <string>

namespace codims {

struct ColumnStatistics {
  double distinct = 0;  // 0 if unknown
  double null_share = 0;
  std::optional<double> low = {};  // of numbers
  std::optional<double> high = {};
};

// What an earlier run saw of a source.
struct TableStatistics {
  double rows = 0;
  std::map<std::string, ColumnStatistics> columns = {};  // by name; some may be missing
};

}  // namespace codims
