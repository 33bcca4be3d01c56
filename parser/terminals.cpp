#include "parser/terminals.hpp"

#include <fmt/core.h>

#include <charconv>
#include <codims/text.hpp>
#include <initializer_list>

namespace codims::parser {
namespace {

std::string unquote(std::string_view quoted) {
  std::string text;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    text += quoted[i];
    if (quoted[i] == quoted.front()) ++i;
  }
  return text;
}

// Whether the word is followed by a hyphen and another word, with no blank between them.
bool is_hyphenated(Cursor word) {
  return word[0].kind == Token::Kind::word && word[1].is("-") &&
         word[2].kind == Token::Kind::word && word[0].range.end + 1 == word[2].range.begin;
}

bool scan_hyphenated(Cursor& at, ast::Name& out) {
  if (!scan_word(at, out)) return false;
  for (; is_hyphenated(at - 1); at += 2) {
    out.text.append("_").append(at[1].text);
    out.range.end = at[1].range.end;
  }
  return true;
}

Value number_value(const Token& token, bool negative) {
  const std::string_view digits = token.text;
  if (digits.size() > 2 && same_name(digits.substr(0, 2), "0x")) {
    std::uint64_t bits = 0;
    if (std::from_chars(digits.data() + 2, digits.data() + digits.size(), bits, 16).ec ==
        std::errc()) {
      return negative ? 0 - bits : bits;
    }
  } else {
    const std::string text = (negative ? "-" : "") + std::string(digits);
    if (const auto integer = parse_integer(text)) return *integer;
    if (const auto real = parse_real(text)) return *real;
  }
  throw Error(ErrorKind::query, "this number is out of range", {}, token.range);
}

bool scan_operator(Cursor& at, ast::Name& out, std::initializer_list<std::string_view> spellings) {
  for (const std::string_view spelling : spellings) {
    if (!at->is(spelling)) continue;
    out = {std::string(spelling), (at++)->range};
    return true;
  }
  return false;
}

}  // namespace

bool scan_word(Cursor& at, ast::Name& out) {
  if (at->kind == Token::Kind::word) {
    out = {std::string(at->text), at->range};
  } else if (at->kind == Token::Kind::quoted_name) {
    out = {unquote(at->text), at->range, true};
    if (out.text.empty())
      throw Error(ErrorKind::query, "a name cannot be empty", "empty text is written ''",
                  at->range);
  } else {
    return false;
  }
  ++at;
  return true;
}

bool scan_name(Cursor& at, ast::Name& out) {
  // No statement starts with a name, so two tokens stand before any that follows a hyphen.
  const bool reserved =
      at->use == Token::Use::nothing && !(at[-1].is("-") && is_hyphenated(at - 2));
  return !reserved && scan_word(at, out);
}

bool scan_label(Cursor& at, ast::Name& out) {
  return at->use != Token::Use::nothing && scan_hyphenated(at, out);
}

bool scan_alias(Cursor& at, ast::Name& out) {
  if (at->kind != Token::Kind::text) return scan_label(at, out);
  out = {unquote(at->text), at->range, true};
  ++at;
  return true;
}

bool scan_bare_alias(Cursor& at, ast::Name& out) {
  return at->use == Token::Use::anything && scan_hyphenated(at, out);
}

bool scan_option_name(Cursor& at, ast::Name& out) {
  if (!at_option(at)) return false;
  scan_hyphenated(at, out);
  ++at;
  return true;
}

bool scan_type(Cursor& at, ast::Name& out) {
  if (!scan_name(at, out)) return false;
  if (at[-1].is("DOUBLE") && at->is("PRECISION")) ++at;
  if (at[0].is("(") && at[1].kind == Token::Kind::number && at[2].is(")")) at += 3;
  return true;
}

bool scan_literal(Cursor& at, ast::Expr& out) {
  if (at->kind == Token::Kind::number) {
    out.value = number_value(*at, false);
  } else if (at->is("-") && at[1].kind == Token::Kind::number) {
    // The least integer has no positive twin, so the sign is part of the number.
    out.value = number_value(*++at, true);
  } else if (at->kind == Token::Kind::text) {
    out.value = unquote(at->text);
  } else if (at->is("TRUE") || at->is("FALSE")) {
    out.value = at->is("TRUE");
  } else if (!at->is("NULL")) {
    return false;
  }
  out.range = (at++)->range;
  return true;
}

bool scan_path(Cursor& at, ast::Expr& out) {
  return at->kind == Token::Kind::text ? scan_literal(at, out) : scan_parameter(at, out);
}

bool scan_parameter(Cursor& at, ast::Expr& out) {
  if (at->kind != Token::Kind::parameter) return false;
  out = {.kind = ast::Expr::Kind::parameter,
         .range = at->range,
         .names = {{std::string(at->text.substr(1)), at->range}}};
  ++at;
  return true;
}

bool scan_star(Cursor& at, ast::Expr& out) {
  const Cursor first = at;
  ast::Name table;
  if (at[1].is(".") && at[2].is("*") && scan_name(at, table)) {
    out.names = {table};
    ++at;
  }
  if (!at->is("*")) return false;
  out.kind = ast::Expr::Kind::star;
  out.range = {first->range.begin, (at++)->range.end};
  return true;
}

bool scan_component(Cursor& at, ast::Name& out) { return scan_operator(at, out, {"x", "y", "z"}); }

bool scan_arithmetic_operator(Cursor& at, ast::Name& out) {
  return scan_operator(at, out, {"+", "-", "*", "/", "%", "||", "&", "|", "<<", ">>"});
}

bool scan_order_operator(Cursor& at, ast::Name& out) {
  return scan_operator(at, out, {"<", "<=", ">", ">="});
}

bool scan_equality_operator(Cursor& at, ast::Name& out) {
  if (!scan_operator(at, out, {"=", "==", "<>", "!="})) return false;
  out.text = out.text.front() == '=' ? "=" : "<>";
  return true;
}

bool at_call(Cursor at) { return at[1].is("("); }

bool at_option(Cursor at) {
  if (at->kind != Token::Kind::word && at->kind != Token::Kind::quoted_name) return false;
  while (is_hyphenated(at)) at += 2;
  return at[1].is("=>");
}

bool at_query(Cursor at) {
  return at->is("SELECT") || at->is("WITH") || (at->is("VALUES") && at_call(at)) ||
         (at->is("BEGIN") &&
          (at[1].kind == Token::Kind::quoted_name ||
           (at[1].kind == Token::Kind::word && at[1].use == Token::Use::anything)));
}

bool at_subquery(Cursor at) { return at->is("(") && at_query(at + 1); }

bool at_join_group(Cursor at) {
  if (!at->is("(")) return false;
  while (at->is("(")) ++at;
  return !at_query(at);
}

bool at_recursive(Cursor at) { return at->is("RECURSIVE") && !at[1].is("AS") && !at[1].is("("); }

bool at_list_comma(Cursor at) { return at->is(",") && !at_option(at + 1); }

bool at_end(Cursor at) { return at->kind == Token::Kind::end; }

}  // namespace codims::parser
