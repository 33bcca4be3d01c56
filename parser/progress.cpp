#include "parser/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <codims/text.hpp>

#include "parser/parser.hpp"
#include "parser/terminals.hpp"

namespace codims::parser {
namespace {

constexpr std::size_t most_expected_in_message = 4;
constexpr std::size_t longest_token_shown = 40;

struct Advice {
  std::string_view word;
  std::string_view hint;
};

constexpr std::string_view no_tables =
    "data stays in files: use CREATE VIEW, or COPY (query) TO 'path'";
constexpr std::array<Advice, 7> other_dialects = {{
    {"QUALIFY", "there is no QUALIFY: select the window function in a subquery, and use WHERE"},
    {"GLOB", "there is no GLOB: use LIKE"},
    {"TOP", "there is no TOP: end the query with LIMIT"},
    {"TABLE", no_tables},
    {"INSERT", no_tables},
    {"UPDATE", no_tables},
    {"DELETE", no_tables},
}};

bool is_keyword(const Expectation& what) {
  return what.kind != Expectation::Kind::phrase && what.text.front() >= 'A';
}

bool holds(const std::vector<Expectation>& expected, std::string_view text) {
  return std::any_of(expected.begin(), expected.end(),
                     [&](const Expectation& what) { return what.text == text; });
}

std::string dialect_hint(const Token& token) {
  for (const Advice& advice : other_dialects) {
    if (token.is(advice.word)) return std::string(advice.hint);
  }
  return {};
}

std::string spelling_hint(const Token& token, const std::vector<Expectation>& expected) {
  if (token.kind != Token::Kind::word || token.use != Token::Use::anything) return {};
  std::vector<std::string> words;
  for (const Expectation& what : expected) {
    if (!is_keyword(what)) continue;
    if (token.is(what.text)) return {};
    words.emplace_back(what.text);
  }
  const std::string* near = nearest(token.text, words);
  return near != nullptr && token.text.size() > 2 ? fmt::format("did you mean {}?", *near) : "";
}

std::string punctuation_hint(Cursor at, const std::vector<Expectation>& expected) {
  const auto is_any = [&](std::initializer_list<std::string_view> words) {
    return std::any_of(words.begin(), words.end(),
                       [&](std::string_view word) { return at->is(word); });
  };
  if (at[-1].is(",") && is_any({"FROM", "WHERE", ")"})) return "remove the comma before it";
  if (holds(expected, ";") && (at_query(at) || is_any({"CREATE", "COPY", "SET", "EXPLAIN"})))
    return "put a semicolon between two statements";
  if (at->use == Token::Use::nothing &&
      (holds(expected, "a name") || holds(expected, "an expression"))) {
    return fmt::format("as a name, a reserved word needs double quotes: \"{}\"", at->text);
  }
  return {};
}

std::vector<std::string> shown(const std::vector<Expectation>& expected) {
  std::vector<std::string> items;
  for (const Expectation& what : expected) {
    if (what.kind == Expectation::Kind::quiet_token) continue;
    const bool symbol = what.kind == Expectation::Kind::token && !is_keyword(what);
    std::string item = symbol ? fmt::format("\"{}\"", what.text) : std::string(what.text);
    if (std::find(items.begin(), items.end(), item) == items.end())
      items.push_back(std::move(item));
  }
  return items;
}

std::string one_of(const std::vector<std::string>& items) {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) text += i + 1 == items.size() ? " or " : ", ";
    text += items[i];
  }
  return text;
}

std::string describe(const Token& token) {
  if (token.kind == Token::Kind::end) return "end of the query";
  if (token.text.size() > longest_token_shown) return "text";
  const bool has_quotes = token.kind == Token::Kind::text || token.kind == Token::Kind::quoted_name;
  return has_quotes ? std::string(token.text) : fmt::format("\"{}\"", token.text);
}

}  // namespace

void Progress::expected(Cursor at, Expectation what) {
  if (at < furthest_) return;
  if (at > furthest_) {
    if (at > furthest_ + 1) expected_.clear();
    expected_before_.swap(expected_);
    expected_.clear();
    furthest_ = at;
  }
  expected_.push_back(what);
}

void Progress::summarize(Cursor at, std::size_t mark, std::string_view phrase) {
  if (at == furthest_) expected_.resize(mark);
  expected(at, {phrase, Expectation::Kind::phrase});
}

void Progress::enter(Cursor at) {
  if (++depth_ <= max_nesting) return;
  throw Error(ErrorKind::resource,
              fmt::format("the query is nested more than {} levels deep", max_nesting), {},
              at->range);
}

std::string Progress::hint() const {
  std::vector<std::string> hints = {dialect_hint(*furthest_)};
  if (furthest_ != first_) {
    // A misspelled keyword often passes for a name or an alias, and the error comes a token later.
    const Token& before = furthest_[-1];
    hints.push_back(dialect_hint(before));
    hints.push_back(spelling_hint(before, expected_before_));
    if (holds(expected_before_, "AS")) hints.push_back(spelling_hint(before, expected_));
    hints.push_back(punctuation_hint(furthest_, expected_));
  }
  hints.push_back(spelling_hint(*furthest_, expected_));
  std::erase(hints, "");
  return hints.empty() ? "" : hints.front();
}

Error Progress::syntax_error() const {
  const std::vector<std::string> items = shown(expected_);
  const bool at_end = furthest_->kind == Token::Kind::end;
  const SourceRange range = at_end && furthest_ != first_ ? furthest_[-1].range : furthest_->range;
  std::string advice = hint();
  if (items.empty() || items.size() > most_expected_in_message) {
    if (advice.empty() && !items.empty()) advice = "expected " + one_of(items);
    return {ErrorKind::query, "unexpected " + describe(*furthest_), advice, range};
  }
  return {ErrorKind::query,
          fmt::format("expected {}, but {}", one_of(items),
                      at_end ? "the query ends here" : "found " + describe(*furthest_)),
          advice, range};
}

}  // namespace codims::parser
