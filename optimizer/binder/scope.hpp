#pragma once

#include <codims/value.hpp>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parser/ast.hpp"

namespace codims {

// An error inside a view points at the place where the view is used, so the ranges in `query`
// need not belong to any text that is still known.
struct View {
  ast::QueryPtr query;
  std::vector<std::string> columns = {};  // new names for the query's columns, if any
  std::string text = {};                  // of the query
  bool persistent = false;                // then it sees none of the views that last for one run

  static View of(const ast::CreateView& statement);
  static View of(std::string text, std::vector<std::string> columns = {});
};

// The parameters of a run. Names ignore letter case, and treat `-` and `_` alike.
class Parameters {
 public:
  void set(std::string_view name, Value value);
  bool has(std::string_view name) const;

  // NULL if it is not set.
  Value read(std::string_view name);

  // Both as they were spelled when set.
  std::vector<std::string> names() const;
  std::vector<std::string> unread() const;

 private:
  struct Entry {
    std::string spelling;
    Value value;
    bool was_read = false;
  };

  std::map<std::string, Entry> entries_;
};

// What outlives a statement. Keys are in lower case.
struct Scope {
  std::map<std::string, View> views;
  Parameters parameters;
  std::map<std::string, Value> settings;  // only those that SET has changed

  // The catalog, asked with a lower-case name that is none of `views`. Each may be left empty.
  std::function<std::optional<View>(const std::string& name)> stored_view;
  std::function<std::optional<std::string>(const std::string& name)> dataset_path;
  std::function<std::vector<std::string>()> stored_names;  // of both kinds, for hints
};

}  // namespace codims
