#include <fmt/core.h>

#include "parser/grammar.hpp"

namespace codims::parser {
namespace {

using ast::Expr;
using Kind = Expr::Kind;

// `a = b = c` is legal but rare, and each link makes the tree one level deeper.
constexpr int most_links = 8;

template <class Link>
struct Chain : x3::unary_parser<Link, Chain<Link>> {
  using attribute_type = x3::unused_type;
  static constexpr bool has_attribute = false;

  constexpr Chain(std::string_view plural, const Link& link)
      : x3::unary_parser<Link, Chain>(link), links(plural) {}

  template <class AnyContext, class Node, class Attribute>
  bool parse(Cursor& at, const Cursor& last, const AnyContext& context, Node& value,
             Attribute& /*out*/) const {
    for (int count = 1;; ++count) {
      const SourceRange sign = at->range;
      if (!this->subject.parse(at, last, context, value, x3::unused)) return true;
      if (count <= most_links) continue;
      throw Error(ErrorKind::resource,
                  fmt::format("a chain can have at most {} {}", most_links, links),
                  "divide it with parentheses", sign);
    }
  }

  std::string_view links;
};

template <class Link>
constexpr Chain<Link> chain(std::string_view plural, const Link& link) {
  return {plural, link};
}

// Makes `node` the first operand of a new node.
void wrap(Expr& node, Kind kind) {
  Expr outer{.kind = kind, .range = node.range};
  outer.operands.push_back(std::move(node));
  node = std::move(outer);
}

void add_operand(Expr& node, Expr operand) {
  node.range.end = operand.range.end;
  node.operands.push_back(std::move(operand));
}

void start_operation(Expr& node, ast::Name program) {
  wrap(node, Kind::operation);
  node.names.push_back(std::move(program));
}

void apply_operator(Expr& node, const char* program) {
  start_operation(node, {program, node.range});
}

void cast_to(Expr& node, ast::Name type) {
  wrap(node, Kind::cast);
  node.names.push_back(std::move(type));
}

// `x IS y` is parsed as NOT (x IS DISTINCT FROM y), and this gives the usual cases their own forms.
void finish_is(Expr& node) {
  const Expr& right = node.operands.back();
  if (right.kind == Kind::literal && right.value.is_null()) {
    node.operands.pop_back();
    node.names.front().text = "is null";
    return;
  }
  if (right.kind == Kind::literal && right.value.type() == Type::boolean) {
    // Every number but zero is true.
    cast_to(node.operands.front(), {"BOOLEAN"});
  }
  apply_operator(node, "not");
}

void set_filter(Expr& node, Expr condition) {
  node.filter = std::make_shared<const Expr>(std::move(condition));
}

void set_window(Expr& node, ast::Window over) {
  node.window = std::make_shared<const ast::Window>(std::move(over));
}

void set_window_name(Expr& node, ast::Name name) {
  const SourceRange range = name.range;
  set_window(node, {.base = std::move(name), .range = range});
}

const auto operand = apply(add_operand);
const auto name_part = into(&Expr::names);
const auto subquery = open > query[into(&Expr::query)] > close;
const auto is_same = [](auto& context) { finish_is(x3::_val(context)); };
const auto else_null = [](auto& context) { x3::_val(context).operands.emplace_back(); };

// Marks where the node ends, for one that is about to become an operand.
const auto ends_here = [](auto& context) {
  x3::_val(context).range.end = x3::_where(context).begin()[-1].range.end;
};

auto becomes(Kind kind) { return set(&Expr::kind, kind); }
auto starts(Kind kind) {
  return [kind](auto& context) { wrap(x3::_val(context), kind); };
}
auto operation(const char* program) {
  return [program](auto& context) { apply_operator(x3::_val(context), program); };
}

const auto negated = operation("not");

template <class Tag>
using Rule = x3::rule<Tag, Expr>;

}  // namespace

constexpr Rule<struct Conjunction> conjunction = "conjunction";
constexpr Rule<struct Negation> negation = "negation";
constexpr Rule<struct Predicate> predicate = "predicate";
constexpr Rule<struct Comparison> comparison = "comparison";
constexpr Rule<struct Arithmetic> arithmetic = "arithmetic";
constexpr Rule<struct Factor> factor = "factor";
constexpr Rule<struct Primary> primary = "primary";
constexpr Rule<struct Choice> choice = "CASE";
constexpr Rule<struct Argument> argument = "argument";

const auto expression_def = conjunction[take] >> -(quiet("OR")[starts(Kind::any)] >
                                                   (conjunction[operand] % quiet("OR")));

const auto conjunction_def = negation[take] >> -(quiet("AND")[starts(Kind::all)] >
                                                 (negation[operand] % quiet("AND")));

const auto negation_def =
    located(nested((quiet("NOT") > negation[take][negated]) | predicate[take], "an expression"));

const auto in_test = quiet("IN") > (((ahead(at_subquery)[starts(Kind::in_query)]) > subquery) |
                                    (open[operation("in")] > -(expression[operand] % token(",")) >
                                     close)) > x3::eps[ends_here];
const auto between_test = quiet("BETWEEN")[starts(Kind::between)] > comparison[operand] >
                          token("AND") > comparison[operand];
const auto like_test = (quiet("LIKE") | quiet("ILIKE"))[operation("like")] > comparison[operand] >
                       -(quiet("ESCAPE") > comparison[operand]);
const auto negatable_test = in_test | between_test | like_test;
const auto is_null = operation("is null");

const auto is_operand = comparison[operand][is_same];
const auto distinct_from = token("DISTINCT") > token("FROM") > comparison[operand];
const auto is_test = quiet("IS")[operation("is distinct from")] >
                     ((token("NOT") > (distinct_from | is_operand) > x3::eps[negated]) |
                      distinct_from | is_operand);

const auto predicate_def =
    comparison[take] >>
    chain("comparisons",
          (terminal(scan_equality_operator)[apply(start_operation)] > comparison[operand]) |
              is_test | negatable_test | quiet("ISNULL")[is_null] |
              quiet("NOTNULL")[is_null][negated] |
              (quiet("NOT") > (negatable_test | quiet("NULL")[is_null] |
                               missing("IN, BETWEEN or LIKE")) > x3::eps[negated]));

const auto comparison_def = arithmetic[take] >>
                            chain("comparisons",
                                  terminal(scan_order_operator)[apply(start_operation)] >
                                      arithmetic[operand]);

const auto arithmetic_link = terminal(scan_arithmetic_operator)[name_part] > factor[operand];
const auto arithmetic_def = factor[take] >>
                            -((&terminal(scan_arithmetic_operator))[starts(Kind::arithmetic)] >>
                              +arithmetic_link);

// `.x` takes a component of what is not a name, such as the result of a call.
const auto factor_def = located(
    (primary[take] >>
     -(quiet(".") > terminal(scan_component, "x, y or z")[apply(start_operation)]) >>
     chain("casts", quiet("::") > terminal(scan_type, "a type")[apply(cast_to)])) |
    (quiet("~") > nested(factor)[take][operation("~")]) |
    (quiet("-") > nested(factor)[take][operation("negate")]) | (quiet("+") > nested(factor)[take]) |
    (&quiet("NOT") >> negation[take]) | missing("an expression"));

const auto cast = (ahead(at_call) >> quiet("CAST")[becomes(Kind::cast)]) > open >
                  expression[operand] > token("AS") >
                  terminal(scan_type, "a type")[name_part] > close;
const auto exists = (ahead(at_call) >> quiet("EXISTS")[becomes(Kind::exists)]) > subquery;
const auto dotted_name = terminal(scan_name)[name_part][becomes(Kind::name)] >>
                         *(quiet(".") > terminal(scan_word, "a name")[name_part]);

const auto call_clauses = -(quiet("FILTER") > open > token("WHERE") >
                            expression[apply(set_filter)] > close) >>
                          -(quiet("OVER") >
                            (window[apply(set_window)] | label[apply(set_window_name)]));

const auto primary_def =
    located(terminal(scan_literal)[take] | terminal(scan_parameter)[take] | choice[take] | cast |
            exists | (call[take] >> call_clauses) | dotted_name |
            (ahead(at_subquery)[becomes(Kind::subquery)] > subquery) |
            (quiet("(") > expression[take] > close));

const auto choice_def = quiet("CASE")[becomes(Kind::choice)] >
                        -expression[operand][becomes(Kind::match)] >
                        +(token("WHEN") > expression[operand] > token("THEN") >
                          expression[operand]) >
                        ((token("ELSE") > expression[operand]) | x3::eps[else_null]) > token("END");

const auto quantifier = !ahead(at_option) >>
                        (quiet("DISTINCT")[set(&Expr::distinct, true)] | quiet("ALL"));
const auto arguments = (option[operand] | argument[operand]) % token(",");

const auto call_def =
    located((ahead(at_call) >> terminal(scan_name)[name_part][becomes(Kind::call)]) > open >
            (terminal(scan_star)[operand] | (quantifier > arguments) | -arguments) > close);

const auto option_def =
    located(terminal(scan_option_name)[name_part][becomes(Kind::option)] > argument[operand]);

const auto argument_def = located(
    (ahead(at_query)[becomes(Kind::subquery)] > query[into(&Expr::query)]) | expression[take]);

BOOST_SPIRIT_DEFINE(expression, conjunction, negation, predicate, comparison, arithmetic, factor,
                    primary, choice, call, option, argument)

BOOST_SPIRIT_INSTANTIATE(ExpressionRule, Cursor, Context)
BOOST_SPIRIT_INSTANTIATE(CallRule, Cursor, Context)
BOOST_SPIRIT_INSTANTIATE(OptionRule, Cursor, Context)

}  // namespace codims::parser
