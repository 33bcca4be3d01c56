#include <algorithm>

#include "optimizer/binder/expressions.hpp"

// Arithmetic arrives as a flat chain, because an unspaced `a-b` is one operand if something is
// named a_b, and two otherwise.
namespace codims::binder {
namespace {

using Syntax = ast::Expr::Kind;

constexpr std::size_t most_hyphens = 8;  // in one name

enum Precedence : int { text_or_bits, sum, product, operand };

int precedence_of(const ast::Name& sign) {
  if (sign.text == "+" || sign.text == "-") return sum;
  return sign.text == "*" || sign.text == "/" || sign.text == "%" ? product : text_or_bits;
}

// In `-a-b`, the name that a hyphen may continue lies under the sign.
template <class Node>
Node& beneath_signs(Node& node) {
  const bool is_sign = node.kind == Syntax::operation && node.names.front().text == "negate";
  return is_sign ? beneath_signs(node.operands.front()) : node;
}

bool is_name(const ast::Expr& node) {
  return node.kind == Syntax::name || node.kind == Syntax::parameter;
}

// Whether the operands at `left` and after it are names with only a hyphen between them.
bool is_hyphenated(const ast::Expr& arithmetic, std::size_t left) {
  if (left >= arithmetic.names.size() || arithmetic.names[left].text != "-") return false;
  const ast::Expr& before = beneath_signs(arithmetic.operands[left]);
  const ast::Expr& after = arithmetic.operands[left + 1];
  return is_name(before) && after.kind == Syntax::name && !before.names.back().quoted &&
         !after.names.front().quoted &&
         before.names.back().range.end + 1 == after.names.front().range.begin;
}

ast::Expr join(std::span<const ast::Expr> operands, char joint) {
  ast::Expr joined = operands.front();
  ast::Expr& name = beneath_signs(joined);
  for (const ast::Expr& next : operands.subspan(1)) {
    name.names.back().text += joint + next.names.front().text;
    name.names.back().range.end = next.names.front().range.end;
    name.names.insert(name.names.end(), next.names.begin() + 1, next.names.end());
  }
  joined.range.end = name.range.end = operands.back().range.end;
  return joined;
}

}  // namespace

// Returns how many operands, from `first` on, the link stands for.
std::size_t ExpressionBinder::join_hyphens(const ast::Expr& arithmetic, std::size_t first,
                                           Link& link) const {
  std::size_t hyphens = 0;
  while (hyphens < most_hyphens && is_hyphenated(arithmetic, first + hyphens)) ++hyphens;
  if (hyphens == 0) return 1;

  const std::span<const ast::Expr> run = std::span(arithmetic.operands).subspan(first, hyphens + 1);
  for (std::size_t count = run.size(); count > 1; --count) {
    // A file's header may hold the hyphen itself.
    for (const char joint : {'_', '-'}) {
      ast::Expr joined = join(run.first(count), joint);
      if (!names_something(beneath_signs(joined))) continue;
      link.joined = std::move(joined);
      return count;
    }
  }
  // If neither half is known, the message should be about the whole.
  if (names_something(beneath_signs(run[0])) || names_something(run[1]) || run[1].names.size() > 1)
    return 1;
  link.joined = join(run, '-');
  return run.size();
}

std::vector<ExpressionBinder::Link> ExpressionBinder::links_of(const ast::Expr& arithmetic) const {
  std::vector<Link> links;
  for (std::size_t i = 0; i < arithmetic.operands.size();) {
    links.push_back(
        {i == 0 ? nullptr : &arithmetic.names[i - 1], &arithmetic.operands[i], std::nullopt});
    i += join_hyphens(arithmetic, i, links.back());
  }
  return links;
}

std::optional<ast::Expr> ExpressionBinder::as_name(const ast::Expr& syntax) const {
  if (is_name(syntax)) return syntax;
  if (syntax.kind != Syntax::arithmetic || !is_name(syntax.operands.front())) return std::nullopt;
  Link link{};
  return join_hyphens(syntax, 0, link) == syntax.operands.size() ? link.joined : std::nullopt;
}

Expr ExpressionBinder::bind_arithmetic(const ast::Expr& syntax) {
  // Each sum adds a level to the tree, and so does each factor of the longest product.
  std::size_t sums = 0;
  std::size_t factors = 0;
  std::size_t most_factors = 0;
  for (const ast::Name& sign : syntax.names) {
    const bool is_product = precedence_of(sign) == product;
    sums += is_product ? 0 : 1;
    factors = is_product ? factors + 1 : 0;
    most_factors = std::max(most_factors, factors);
  }
  const Context::Hold levels = context_.descend(sums + most_factors, syntax.range);
  std::size_t next = 0;
  return bind_links(links_of(syntax), next, text_or_bits);
}

Expr ExpressionBinder::bind_links(std::span<const Link> links, std::size_t& next, int precedence) {
  if (precedence == operand) return bind(links[next++].syntax());
  Expr left = bind_links(links, next, precedence + 1);
  while (next < links.size() && precedence_of(*links[next].sign) == precedence) {
    const std::string& program = links[next].sign->text;
    Expr right = bind_links(links, next, precedence + 1);
    const SourceRange range{left.range.begin, right.range.end};
    left = apply(program, list_of(std::move(left), std::move(right)), range);
  }
  return left;
}

}  // namespace codims::binder
