#include <algorithm>
#include <array>
#include <codims/text.hpp>

#include "parser/parser.hpp"
#include "parser/tokens.hpp"

namespace codims {
namespace {

using namespace std::string_view_literals;

// Scientists name their fields freely, so only words that would make the grammar ambiguous are
// here.
constexpr std::array reserved_words = {
    "ALL"sv,   "AND"sv,  "AS"sv,    "BETWEEN"sv, "CASE"sv, "DISTINCT"sv, "ELSE"sv,
    "FALSE"sv, "FROM"sv, "GROUP"sv, "HAVING"sv,  "IN"sv,   "IS"sv,       "JOIN"sv,
    "LIMIT"sv, "NOT"sv,  "NULL"sv,  "ON"sv,      "OR"sv,   "ORDER"sv,    "SELECT"sv,
    "THEN"sv,  "TRUE"sv, "UNION"sv, "USING"sv,   "WHEN"sv, "WHERE"sv,    "WITH"sv};

constexpr std::array clause_words = {
    "ASC"sv,     "CROSS"sv,   "DESC"sv, "DO"sv,     "END"sv,       "ESCAPE"sv,
    "INNER"sv,   "LEFT"sv,    "LIKE"sv, "OFFSET"sv, "OUTER"sv,     "TO"sv,
    "EXCEPT"sv,  "FILTER"sv,  "FULL"sv, "ILIKE"sv,  "INTERSECT"sv, "ISNULL"sv,
    "NATURAL"sv, "NOTNULL"sv, "OVER"sv, "RIGHT"sv,  "WINDOW"sv};

// Taking one of these for an alias would give another query than the one that was meant.
constexpr std::array foreign_words = {"COLLATE"sv, "GLOB"sv, "QUALIFY"sv,
                                      "ANTI"sv,    "SEMI"sv, "ASOF"sv};

constexpr std::array other_words = {
    "ANALYZE"sv,   "BEGIN"sv,     "BY"sv,        "CAST"sv,    "COPY"sv,       "CREATE"sv,
    "DATASET"sv,   "DROP"sv,      "EXISTS"sv,    "EXPLAIN"sv, "FIRST"sv,      "FOR"sv,
    "IF"sv,        "LAST"sv,      "LOAD"sv,      "NULLS"sv,   "PERSISTENT"sv, "PROCEDURE"sv,
    "REPLACE"sv,   "SET"sv,       "VALUES"sv,    "VIEW"sv,    "CURRENT"sv,    "FOLLOWING"sv,
    "PARTITION"sv, "PRECEDING"sv, "RECURSIVE"sv, "ROWS"sv,    "UNBOUNDED"sv};

bool holds(std::span<const std::string_view> words, std::string_view word) {
  return std::any_of(words.begin(), words.end(),
                     [&](std::string_view candidate) { return same_name(candidate, word); });
}

}  // namespace

parser::Token::Use parser::use_of_word(std::string_view word) {
  if (holds(reserved_words, word)) return Token::Use::nothing;
  if (holds(clause_words, word) || holds(foreign_words, word)) return Token::Use::name;
  return Token::Use::anything;
}

std::span<const std::string_view> keywords() {
  static const std::vector<std::string_view> all = [] {
    std::vector<std::string_view> words(reserved_words.begin(), reserved_words.end());
    words.insert(words.end(), clause_words.begin(), clause_words.end());
    words.insert(words.end(), other_words.begin(), other_words.end());
    std::sort(words.begin(), words.end());
    return words;
  }();
  return all;
}

}  // namespace codims
