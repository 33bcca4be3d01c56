#include "apps/cli/typed_text.hpp"

#include <codims/text.hpp>

#include "parser/tokens.hpp"

namespace codims::cli {
namespace {

using parser::Token;

// The body of a procedure may have a semicolon of its own.
bool ends_inside_procedure(const std::vector<Token>& tokens) {
  int open = 0;
  for (std::size_t i = 1; i + 1 < tokens.size(); ++i) {
    if (!tokens[i].is("PROCEDURE")) continue;
    if (tokens[i + 1].is("FOR")) {
      ++open;
    } else if (tokens[i - 1].is("END") || (i > 1 && tokens[i - 2].is("END"))) {
      --open;
    }
  }
  return open > 0;
}

}  // namespace

Typed how_far_typed(std::string_view text) {
  std::vector<Token> tokens;
  try {
    tokens = parser::tokenize(text);
  } catch (const Error&) {
    // A wrong character is reported once the rest of its statement has been typed.
    return !unclosed_from(text) && trim(text).ends_with(';') ? Typed::finished : Typed::unfinished;
  }
  std::erase_if(tokens, [](const Token& token) { return token.kind == Token::Kind::end; });
  if (tokens.empty()) return Typed::nothing;
  return tokens.back().is(";") && !ends_inside_procedure(tokens) ? Typed::finished
                                                                 : Typed::unfinished;
}

std::optional<std::size_t> unclosed_from(std::string_view text) {
  try {
    parser::tokenize(text);
  } catch (const Error& error) {
    const std::size_t begin = error.range().begin;
    if (text.find_first_of("'\"`/", begin) == begin) return begin;
  }
  return std::nullopt;
}

std::string without_doubled_quotes(std::string_view typed) {
  std::string text;
  for (std::size_t i = 0; i < typed.size(); i += typed[i] == '\'' ? 2 : 1) text += typed[i];
  return text;
}

}  // namespace codims::cli
