#include "parser/tokens.hpp"

#include <fmt/core.h>

#include <boost/spirit/home/x3.hpp>
#include <codims/text.hpp>

#include "parser/parser.hpp"

namespace codims::parser {
namespace {

namespace x3 = boost::spirit::x3;
using x3::lit;

constexpr std::size_t end_tokens = 4;

// Spirit's character classes are not defined for the bytes of UTF-8, so ranges stand for them.
const auto any_byte = x3::char_;
const auto digit = x3::char_('0', '9');
const auto hex_digit = digit | x3::char_('a', 'f') | x3::char_('A', 'F');

// Text copied from a paper or an editor brings no-break spaces, byte order marks and curly quotes.
const auto wide_blank = lit("\xC2\xA0") | lit("\xEF\xBB\xBF");
const auto curly_quote =
    lit("\xE2\x80\x98") | lit("\xE2\x80\x99") | lit("\xE2\x80\x9C") | lit("\xE2\x80\x9D");

const auto line_comment = "--" >> *(any_byte - x3::eol);
const auto block_comment = "/*" >> *(any_byte - "*/") >> "*/";
const auto blanks = *(lit(' ') | x3::char_('\t', '\r') | wide_blank | line_comment | block_comment);

const auto letter = x3::char_('a', 'z') | x3::char_('A', 'Z') | '_' |
                    (any_byte - x3::char_('\0', '\x7F') - wide_blank - curly_quote);
const auto word = letter >> *(letter | digit);
const auto exponent = (lit('e') | 'E') >> -(lit('+') | '-') >> +digit;
const auto number = ((lit("0x") | "0X") >> +hex_digit) |
                    (((+digit >> -('.' >> *digit)) | ('.' >> +digit)) >> -exponent);
const auto symbol = lit("=>") | "<=" | ">=" | "<>" | "!=" | "==" | "||" | "<<" | ">>" | "::" | '&' |
                    '|' | '~' | '(' | ')' | ',' | ';' | '.' | '+' | '-' | '*' | ('/' >> !lit('*')) |
                    '%' | '<' | '>' | '=';

auto quoted(char quote) {
  return lit(quote) >> *((lit(quote) >> quote) | (any_byte - quote)) >> quote;
}

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text), at_(text.data()) {}

  Token next() {
    skip(blanks);
    begin_ = at_;
    const Token::Kind kind = scan();
    const std::string_view text(begin_, at_);
    return {kind, kind == Token::Kind::word ? use_of_word(text) : Token::Use::anything, range(),
            text};
  }

 private:
  template <class Parser>
  bool skip(const Parser& parser) {
    const char* position = at_;
    if (!x3::parse(position, text_.data() + text_.size(), parser)) return false;
    at_ = position;
    return true;
  }

  Token::Kind scan() {
    if (skip(x3::eoi)) return Token::Kind::end;
    if (skip(word)) return Token::Kind::word;
    if (skip(number)) {
      if (skip(word))
        fail(fmt::format("{} is not a number", std::string_view(begin_, at_)),
             "a name or path that starts with a digit needs quotes");
      return Token::Kind::number;
    }
    if (skip(symbol)) return Token::Kind::symbol;
    if (skip(quoted('\''))) return Token::Kind::text;
    if (skip(quoted('"')) || skip(quoted('`'))) return Token::Kind::quoted_name;
    if (skip((lit('$') | ':') >> word)) return Token::Kind::parameter;
    refuse_character();
  }

  [[noreturn]] void refuse_character() {
    if (skip(lit('\'')))
      fail("this text has no closing quote", "a quote inside text is written twice");
    if (skip(lit('"') | '`')) fail("this name has no closing quote");
    if (skip(lit("/*"))) fail("this comment has no closing */");
    if (skip(curly_quote)) fail("a curly quote cannot stand here", "use straight quotes: 'text'");
    const char character = *at_++;
    if (character < ' ' || character == '\x7F') {
      fail(fmt::format("unexpected byte 0x{:02X}", character), "a query must be UTF-8 text");
    }
    fail(fmt::format("unexpected character \"{}\"", character),
         character == '^' ? "for a power, write pow(x, y)" : "");
  }

  SourceRange range() const {
    return {static_cast<std::uint32_t>(begin_ - text_.data()),
            static_cast<std::uint32_t>(at_ - text_.data())};
  }

  [[noreturn]] void fail(const std::string& message, std::string hint = {}) const {
    throw Error(ErrorKind::query, message, std::move(hint), range());
  }

  std::string_view text_;
  const char* at_;
  const char* begin_ = nullptr;
};

}  // namespace

bool Token::is(std::string_view spelling) const {
  return text.size() == spelling.size() && same_name(text, spelling);
}

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  Scanner scanner(text);
  do {
    tokens.push_back(scanner.next());
    if (tokens.size() > max_tokens && tokens.back().kind != Token::Kind::end) {
      throw Error(ErrorKind::resource, "the query has more than a million words and symbols",
                  "keep data in a file, and name the file in FROM");
    }
  } while (tokens.back().kind != Token::Kind::end);
  tokens.insert(tokens.end(), end_tokens, Token(tokens.back()));
  return tokens;
}

}  // namespace codims::parser
