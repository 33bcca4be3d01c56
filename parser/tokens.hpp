#pragma once

#include <codims/error.hpp>
#include <cstdint>
#include <string_view>
#include <vector>

namespace codims::parser {

struct Token {
  enum class Kind : std::uint8_t { word, quoted_name, parameter, text, number, symbol, end };

  // What a word may be besides a keyword.
  enum class Use : std::uint8_t {
    anything,
    name,  // but no alias without AS, since it may begin the next clause
    nothing,
  };

  Kind kind = Kind::end;
  Use use = Use::anything;
  SourceRange range = {};
  std::string_view text = {};  // as typed, with any quotes

  // Whether this is the keyword or symbol.
  bool is(std::string_view spelling) const;
};

using Cursor = const Token*;

// Ends with several tokens of the kind `end`, so that looking ahead needs no check.
std::vector<Token> tokenize(std::string_view text);

Token::Use use_of_word(std::string_view word);

}  // namespace codims::parser
