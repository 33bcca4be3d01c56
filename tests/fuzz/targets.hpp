#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace codims::testing {

// A parser that we wrote, with good inputs to start from.
struct FuzzTarget {
  std::string sources;  // folders, whose string literals are the words that it knows
  std::vector<std::string> seeds;
  // Returns whether the input was taken. Anything but an Error that blames the input is a fault.
  std::function<bool(std::string_view input)> reads;
};

std::map<std::string, FuzzTarget> fuzz_targets();

}  // namespace codims::testing
