#include "wrappers/names.hpp"

#include <fmt/core.h>

#include <codims/text.hpp>
#include <unordered_map>

namespace codims {

void make_distinct(std::vector<std::string>& names) {
  std::unordered_map<std::string, std::size_t> uses;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) names[i] = fmt::format("column{}", i + 1);
    uses[lower_case(names[i])] = 0;
  }
  for (std::string& name : names) {
    std::size_t& count = uses[lower_case(name)];
    if (++count == 1) continue;
    while (!uses.emplace(lower_case(fmt::format("{}_{}", name, count)), 1).second) ++count;
    name = fmt::format("{}_{}", name, count);
  }
}

}  // namespace codims
