#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "optimizer/binder/calls.hpp"
#include "optimizer/binder/relations.hpp"

namespace codims::binder {

class Grouping;
class Subqueries;
class Windows;

// What the expressions of one clause may use. Whatever is null is not allowed there.
struct Clause {
  std::string_view name;  // as messages say it
  const Relations* relations = nullptr;
  const Plan* input = nullptr;
  Subqueries* subqueries = nullptr;
  Grouping* grouping = nullptr;
  std::span<const ast::SelectItem> aliases = {};
  Windows* windows = nullptr;
};

// Its members are spread over expressions.cpp, names.cpp, arithmetic.cpp and subqueries.cpp.
class ExpressionBinder {
 public:
  ExpressionBinder(const Environment& environment, Clause clause)
      : environment_(environment), context_(environment.context), clause_(clause) {}

  Expr bind(const ast::Expr& syntax);

  // One column with the name that it gets in a result, or one for each field of a record.
  std::vector<Output> bind_item(const ast::SelectItem& item);

  // The name that the expression is, perhaps once its hyphens are read as part of it.
  std::optional<ast::Expr> as_name(const ast::Expr& syntax) const;

  // Whether the expression reads columns of the query around this one, and none of its own.
  bool reads_only_outer(const ast::Expr& syntax) const;

  // A call to an aggregate, with its arguments and its FILTER bound in this clause.
  Expr bind_aggregate_call(const ast::Expr& call);

 private:
  // One operand of arithmetic, and the operator before it.
  struct Link {
    const ast::Name* sign;
    const ast::Expr* operand;
    std::optional<ast::Expr> joined;  // stands for the operand, and those after it, as one name

    const ast::Expr& syntax() const { return joined ? *joined : *operand; }
  };

  Expr bind_node(const ast::Expr& syntax);
  std::vector<Expr> bind_all(std::span<const ast::Expr> operands);
  Expr apply(std::string_view program, std::vector<Expr> arguments, SourceRange range);
  Expr bind_operation(const ast::Expr& syntax);
  Expr bind_between(const ast::Expr& syntax);
  Expr bind_match(const ast::Expr& syntax);
  Expr bind_call(const ast::Expr& syntax);
  Expr bind_window(const ast::Expr& call);
  Expr run_subquery(const ast::Expr& syntax);
  Expr bind_subquery(const ast::Expr& syntax);
  std::optional<Expr> bind_conditional(const ast::Expr& call);
  bool calls_aggregate(const ast::Expr& syntax) const;
  std::vector<PlanColumn> bind_aggregate(const ast::Expr& call);

  Output bind_name(const ast::Expr& syntax);
  std::optional<Output> bind_non_column(const ast::Expr& syntax);
  const ast::SelectItem* find_alias(std::string_view name) const;
  void find_reads(const ast::Expr& syntax, bool& own, bool& outer) const;
  bool names_something(const ast::Expr& syntax) const;
  [[noreturn]] void refuse_name(const ast::Expr& syntax) const;

  Expr bind_arithmetic(const ast::Expr& syntax);
  Expr bind_links(std::span<const Link> links, std::size_t& next, int precedence);
  std::vector<Link> links_of(const ast::Expr& arithmetic) const;
  std::size_t join_hyphens(const ast::Expr& arithmetic, std::size_t first, Link& link) const;

  const Environment& environment_;
  Context& context_;
  Clause clause_;
};

// The value of an expression that reads no column. `place` is where it stands, for messages.
Value bind_constant(const Environment& environment, const ast::Expr& syntax,
                    std::string_view place);

// The same as an expression, which keeps the type of a NULL.
Expr bind_typed_constant(const Environment& environment, const ast::Expr& syntax,
                         std::string_view place);

// The same for a constant that must have a type, and must not be NULL.
Value bind_constant(const Environment& environment, const ast::Expr& syntax, std::string_view place,
                    const Type& type);

}  // namespace codims::binder
