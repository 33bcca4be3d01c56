#include "wrappers/names.hpp"

#include <fmt/core.h>

#include <codims/text.hpp>
#include <unordered_map>

namespace codims {

void make_names_distinct(Schema& schema) {
  std::unordered_map<std::string, std::size_t> uses;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (schema[i].name.empty()) schema[i].name = fmt::format("column{}", i + 1);
    uses[lower_case(schema[i].name)] = 0;
  }
  for (Field& field : schema) {
    std::string& name = field.name;
    std::size_t& count = uses[lower_case(name)];
    if (++count == 1) continue;
    while (!uses.emplace(lower_case(fmt::format("{}_{}", name, count)), 1).second) ++count;
    name = fmt::format("{}_{}", name, count);
  }
}

}  // namespace codims
