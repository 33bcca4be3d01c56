#pragma once

#include <boost/spirit/home/x3.hpp>
#include <type_traits>
#include <utility>

#include "parser/ast.hpp"
#include "parser/progress.hpp"
#include "parser/terminals.hpp"

// What the three parts of the grammar share. The grammar reads tokens, and chooses each branch by
// its first few, so no text is parsed twice. `>` commits to a branch.
namespace codims::parser {

namespace x3 = boost::spirit::x3;

using Context = x3::context<Progress, Progress>;

template <class AnyContext>
Progress& progress(const AnyContext& context) {
  return x3::get<Progress>(context);
}

// A keyword or symbol.
struct Spelled : x3::parser<Spelled> {
  using attribute_type = x3::unused_type;
  static constexpr bool has_attribute = false;

  template <class AnyContext, class... Unused>
  bool parse(Cursor& at, const Cursor& /*last*/, const AnyContext& context,
             Unused&&... /*unused*/) const {
    if (!at->is(what.text)) {
      progress(context).expected(at, what);
      return false;
    }
    ++at;
    return true;
  }

  Expectation what;
};

constexpr Spelled token(std::string_view text) { return {{}, {text}}; }
constexpr Spelled quiet(std::string_view text) {
  return {{}, {text, Expectation::Kind::quiet_token}};
}

// Never matches, and names what the branches before it are together.
constexpr Spelled missing(std::string_view phrase) {
  return {{}, {phrase, Expectation::Kind::phrase}};
}

// Takes no token.
struct Ahead : x3::parser<Ahead> {
  using attribute_type = x3::unused_type;
  static constexpr bool has_attribute = false;

  template <class... Unused>
  bool parse(Cursor& at, Unused&&... /*unused*/) const {
    return test(at);
  }

  bool (*test)(Cursor);
};

constexpr Ahead ahead(bool (*test)(Cursor)) { return {{}, test}; }

template <class T>
struct Terminal : x3::parser<Terminal<T>> {
  using attribute_type = T;
  static constexpr bool has_attribute = true;

  template <class AnyContext, class RuleContext>
  bool parse(Cursor& at, const Cursor& /*last*/, const AnyContext& context, RuleContext& /*rule*/,
             T& out) const {
    if (scan(at, out)) return true;
    if (!phrase.empty()) progress(context).expected(at, {phrase, Expectation::Kind::phrase});
    return false;
  }

  template <class AnyContext, class RuleContext>
  bool parse(Cursor& at, const Cursor& last, const AnyContext& context, RuleContext& rule,
             x3::unused_type /*unused*/) const {
    T dropped;
    return parse(at, last, context, rule, dropped);
  }

  bool (*scan)(Cursor&, T&);
  std::string_view phrase;
};

template <class T>
constexpr Terminal<T> terminal(bool (*scan)(Cursor&, T&), std::string_view phrase = {}) {
  return {{}, scan, phrase};
}

// Every cycle of the grammar passes through one of these, which bounds the depth of the stack.
// If the subject fails at its first token, messages say that `phrase` was expected.
template <class Subject>
struct Nested : x3::unary_parser<Subject, Nested<Subject>> {
  static constexpr bool is_pass_through_unary = true;

  constexpr Nested(std::string_view name, const Subject& subject)
      : x3::unary_parser<Subject, Nested>(subject), phrase(name) {}

  template <class AnyContext, class RuleContext, class Attribute>
  bool parse(Cursor& at, const Cursor& last, const AnyContext& context, RuleContext& rule,
             Attribute& out) const {
    Progress& state = progress(context);
    const std::size_t mark = state.mark(at);
    state.enter(at);
    const bool matched = this->subject.parse(at, last, context, rule, out);
    state.leave();
    if (!matched && !phrase.empty()) state.summarize(at, mark, phrase);
    return matched;
  }

  std::string_view phrase;
};

template <class Subject>
constexpr Nested<Subject> nested(const Subject& subject, std::string_view phrase = {}) {
  return {phrase, subject};
}

// Gives the rule's value the range of what the subject matched.
template <class Subject>
struct Located : x3::unary_parser<Subject, Located<Subject>> {
  static constexpr bool is_pass_through_unary = true;

  constexpr explicit Located(const Subject& subject)
      : x3::unary_parser<Subject, Located>(subject) {}

  template <class AnyContext, class Node, class Attribute>
  bool parse(Cursor& at, const Cursor& last, const AnyContext& context, Node& value,
             Attribute& out) const {
    const std::uint32_t begin = at->range.begin;
    if (!this->subject.parse(at, last, context, value, out)) return false;
    value.range = {begin, at[-1].range.end};
    return true;
  }
};

template <class Subject>
constexpr Located<Subject> located(const Subject& subject) {
  return Located<Subject>(subject);
}

// Semantic actions. A rule builds its value in place, so that no tree is ever copied.

template <class Target, class T>
void store(Target& target, T value) {
  target = std::move(value);
}
template <class T>
void store(std::vector<T>& target, T value) {
  target.push_back(std::move(value));
}

inline constexpr auto take = [](auto& context) {
  store(x3::_val(context), std::move(x3::_attr(context)));
};

template <class Member>
constexpr auto into(Member member) {
  return
      [member](auto& context) { store(x3::_val(context).*member, std::move(x3::_attr(context))); };
}

template <class Member, class T>
constexpr auto set(Member member, T value) {
  return [member, value](auto& context) { x3::_val(context).*member = value; };
}

template <class Node, class T>
constexpr auto apply(void (*change)(Node&, T)) {
  return [change](auto& context) { change(x3::_val(context), std::move(x3::_attr(context))); };
}

inline constexpr auto label = terminal(scan_label, "a name");
inline constexpr auto open = token("(");
inline constexpr auto close = token(")");

using ExpressionRule = x3::rule<struct ExpressionTag, ast::Expr>;
using CallRule = x3::rule<struct CallTag, ast::Expr>;
using OptionRule = x3::rule<struct OptionTag, ast::Expr>;
using SourceRule = x3::rule<struct SourceTag, ast::Expr>;
using QueryRule = x3::rule<struct QueryTag, ast::QueryPtr>;
using WindowRule = x3::rule<struct WindowTag, ast::Window>;
using NamedQueryRule = x3::rule<struct NamedQueryTag, ast::NamedQuery>;

inline constexpr ExpressionRule expression = "an expression";
inline constexpr CallRule call = "a call";
inline constexpr OptionRule option = "an option";
inline constexpr SourceRule source = "a relation";
inline constexpr QueryRule query = "a query";
inline constexpr WindowRule window = "a window";
inline constexpr NamedQueryRule named_query = "a named query";

BOOST_SPIRIT_DECLARE(ExpressionRule, CallRule, OptionRule, SourceRule, QueryRule, WindowRule,
                     NamedQueryRule)

}  // namespace codims::parser
