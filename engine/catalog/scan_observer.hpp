#pragma once

#include <codims/operator.hpp>
#include <codims/plan.hpp>
#include <functional>
#include <vector>

#include "metadata/statistics.hpp"

namespace codims {

// Passes on the rows of a table node, and sums up the columns at the given positions. Calls
// `learned` only if every row has gone by.
SplitPtr observe_scan(SplitPtr scan, const Plan& table, std::vector<std::size_t> columns,
                      std::function<void(const TableStatistics&)> learned);

}  // namespace codims
