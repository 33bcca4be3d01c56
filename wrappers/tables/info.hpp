#pragma once

#include <codims/dataset.hpp>
#include <codims/operator.hpp>
#include <codims/runtime.hpp>
#include <codims/value.hpp>
#include <cstddef>
#include <limits>
#include <string>
#include <vector>

namespace codims {

// Pairs of a property and its value, both as text.
using Properties = std::vector<std::vector<Value>>;

// The extremes of numbers, apart from NaN.
struct Range {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  std::size_t nans = 0;

  void add(const Range& other);

  // Reals are rounded for reading.
  std::string describe(bool integers) const;
};

// Of the values, or of the magnitudes of tuples with several components.
Range range_of(const Array& values);

Properties describe_dataset(const Dataset& dataset, Runtime& runtime);

}  // namespace codims
