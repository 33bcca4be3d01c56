#pragma once

#include <codims/plan.hpp>
#include <optional>
#include <string>
#include <vector>

#include "wrappers/sqlite/database.hpp"

namespace codims::sqlite {

struct TableColumn {
  std::string name;
  Type type;
  bool stores_only_text = false;  // SQLite turns each number into text as it goes in
};

// A table or view, with one type for each column although SQLite lets any value into any column.
struct Table {
  std::string name;
  std::vector<TableColumn> columns = {};
  double rows = 0;   // an estimate for a long table
  bool utf8 = true;  // so that SQLite orders texts as we do
};

// With no name, the file's only table. The types come from the values. If all columns declare a
// type, only the first rows are looked at, unless `check_all` is set.
Table inspect_table(const Database& database, const Value& name, bool check_all);

// SQL that keeps every row that meets a condition. It also keeps each row whose value does not
// have its column's type, so that reading reports it; the engine tests the condition again.
class Filter {
 public:
  Filter(const Table& table, const Plan& node) : table_(table), node_(node) {}

  // Returns false, and changes nothing, if SQLite might mean something else by it.
  bool add(const Expr& condition);

  std::string where_clause() const { return clause_; }
  const std::vector<Value>& parameters() const { return parameters_; }

 private:
  std::optional<std::string> translate(const Expr& condition, int depth);
  std::optional<std::string> translate_test(const Expr& test, bool negated);
  const TableColumn* column_of(const Expr& operand) const;
  std::optional<std::string> operand(const Expr& operand, const TableColumn& column);

  const Table& table_;
  const Plan& node_;
  std::string clause_;
  std::vector<Value> parameters_;
  std::size_t conditions_ = 0;
};

}  // namespace codims::sqlite
