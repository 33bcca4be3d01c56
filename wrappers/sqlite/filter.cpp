#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "wrappers/sqlite/table.hpp"

namespace codims::sqlite {
namespace {

// Well within SQLite's limits on the depth of an expression and the count of its parameters.
constexpr int max_depth = 8;
constexpr std::size_t max_terms = 64;
constexpr std::size_t max_parameters = 10'000;

bool is_comparison(std::string_view program) {
  constexpr std::array<std::string_view, 6> signs = {"=", "<>", "<", "<=", ">", ">="};
  return std::find(signs.begin(), signs.end(), program) != signs.end();
}

}  // namespace

bool Filter::add(const Expr& condition) {
  const std::size_t earlier = parameters_.size();
  const std::optional<std::string> sql = translate(condition, 0);
  if (!sql || parameters_.size() > max_parameters || conditions_ == max_terms) {
    parameters_.resize(earlier);
    return false;
  }
  clause_ += (conditions_++ == 0 ? " WHERE " : " AND ") + *sql;
  return true;
}

std::optional<std::string> Filter::translate(const Expr& condition, int depth) {
  if (condition.is_call_to("not")) return translate_test(condition.arguments[0], true);
  if (condition.kind != Expr::Kind::all && condition.kind != Expr::Kind::any) {
    return translate_test(condition, false);
  }
  if (depth == max_depth || condition.arguments.size() > max_terms) return std::nullopt;
  std::string terms;
  for (const Expr& argument : condition.arguments) {
    const std::optional<std::string> term = translate(argument, depth + 1);
    if (!term) return std::nullopt;
    if (!terms.empty()) terms += condition.kind == Expr::Kind::all ? " AND " : " OR ";
    terms += *term;
  }
  return fmt::format("({})", terms);
}

// A test of one column against constants.
std::optional<std::string> Filter::translate_test(const Expr& test, bool negated) {
  if (test.kind != Expr::Kind::call || test.arguments.empty()) return std::nullopt;
  const std::string& program = test.call.program;
  const bool reversed = is_comparison(program) && test.arguments[0].kind == Expr::Kind::constant;
  const TableColumn* column = column_of(test.arguments[reversed ? 1 : 0]);
  if (column == nullptr) return std::nullopt;
  const bool is_text = column->type == Type::text;
  const std::string name = quote_name(column->name);
  const std::string compared = is_text ? name + " COLLATE BINARY" : name;

  std::string constants;
  for (std::size_t i = 0; i < test.arguments.size(); ++i) {
    if (i == (reversed ? 1 : 0)) continue;
    const std::optional<std::string> constant = operand(test.arguments[i], *column);
    if (!constant) return std::nullopt;
    constants += (constants.empty() ? "" : ", ") + *constant;
  }

  std::string sql;
  if (program == "is null") {
    sql = name + " IS NULL";
  } else if (program == "in") {
    sql = fmt::format("{} IN ({})", compared, constants);
  } else if (is_comparison(program) && (!is_text || table_.utf8)) {
    sql = fmt::format("{} {} {}", reversed ? constants : compared, program,
                      reversed ? compared : constants);
  } else {
    return std::nullopt;
  }
  // Blobs sort after all texts, and texts after all numbers, so an index finds these too.
  return fmt::format("({}({}) OR {} >= {})", negated ? "NOT " : "", sql, compared,
                     is_text ? "x''" : "''");
}

const TableColumn* Filter::column_of(const Expr& operand) const {
  const bool as_real = operand.is_call_to("cast") && operand.type == Type::real;
  const Expr& bare = as_real ? operand.arguments[0] : operand;
  if (!bare.is_column()) return nullptr;
  const TableColumn& column =
      table_
          .columns[static_cast<std::size_t>(node_.find_column(bare.column) - node_.columns.data())];
  return column.type.is_number() || (column.stores_only_text && !as_real) ? &column : nullptr;
}

std::optional<std::string> Filter::operand(const Expr& operand, const TableColumn& column) {
  if (operand.kind != Expr::Kind::constant || operand.value.is_null()) return std::nullopt;
  // We round an integer to compare it with a real, and SQLite does not; below this, none changes.
  constexpr double exact_limit = 9007199254740992.0;
  if (column.type.is_number() && operand.type == Type::real &&
      !(std::abs(operand.value.real()) < exact_limit)) {
    return std::nullopt;
  }
  parameters_.push_back(operand.value);
  return fmt::format("?{}", parameters_.size());
}

}  // namespace codims::sqlite
