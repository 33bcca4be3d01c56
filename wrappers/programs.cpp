#include "wrappers/programs.hpp"

#include <fmt/core.h>

#include "wrappers/names.hpp"

namespace codims {

void add_columns(Plan& node, Schema schema, Planner& planner) {
  make_names_distinct(schema);
  for (Field& field : schema) node.columns.push_back(planner.new_column(std::move(field)));
}

std::vector<std::size_t> needed_columns(const Plan& node) {
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < node.columns.size(); ++i) {
    if (node.columns[i].needed) positions.push_back(i);
  }
  return positions;
}

std::string call_key(const Call& call) {
  std::string key = call.program;
  for (const auto& [name, value] : call.options) key += fmt::format(" {}={}", name, value.to_sql());
  return key;
}

void refuse_stream(const std::string& path) {
  throw Error(ErrorKind::usage, fmt::format("\"{}\" must be a file, not a pipe or a device", path));
}

}  // namespace codims
