#include "optimizer/binder/scope.hpp"

#include <algorithm>
#include <codims/text.hpp>

#include "parser/parser.hpp"

namespace codims {
namespace {

std::string key_of(std::string_view name) {
  std::string key = lower_case(name);
  std::replace(key.begin(), key.end(), '-', '_');
  return key;
}

}  // namespace

View View::of(const ast::CreateView& statement) {
  View view{statement.view.query, {}, statement.text};
  for (const ast::Name& column : statement.view.columns) view.columns.push_back(column.text);
  return view;
}

View View::of(std::string text, std::vector<std::string> columns) {
  return {parse_query(text), std::move(columns), std::move(text)};
}

void Parameters::set(std::string_view name, Value value) {
  entries_[key_of(name)] = {std::string(name), std::move(value)};
}

bool Parameters::has(std::string_view name) const { return entries_.contains(key_of(name)); }

Value Parameters::read(std::string_view name) {
  const auto found = entries_.find(key_of(name));
  if (found == entries_.end()) return {};
  found->second.was_read = true;
  return found->second.value;
}

std::vector<std::string> Parameters::names() const {
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& [key, entry] : entries_) names.push_back(entry.spelling);
  return names;
}

std::vector<std::string> Parameters::unread() const {
  std::vector<std::string> names;
  for (const auto& [key, entry] : entries_) {
    if (!entry.was_read) names.push_back(entry.spelling);
  }
  return names;
}

}  // namespace codims
