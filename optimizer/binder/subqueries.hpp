#pragma once

#include <optional>
#include <span>
#include <vector>

#include "optimizer/binder/context.hpp"

namespace codims::binder {

// The subqueries in the expressions of one SELECT. Each becomes a column that the expression
// reads, and waits here until the node that must supply that column is known.
class Subqueries {
 public:
  explicit Subqueries(Context& context) : context_(context) {}

  // Each returns what stands for the subquery.
  Expr add_scalar(Plan rows, const ast::Expr& syntax);
  Expr add_exists(Plan rows, const ast::Expr& syntax);
  Expr add_membership(Expr value, Plan rows, const ast::Expr& syntax);

  // From now on, one with the text of an earlier one is that one, so that keys can be recognized.
  void share_repeats() { shares_repeats_ = true; }

  bool empty() const { return waiting_.empty(); }
  bool gives(ColumnId column) const;
  bool depends_on_row(ColumnId column) const;

  // The left sides of IN.
  std::vector<Expr*> probes();

  // Moves those that are needed to compute the expressions.
  void move_to(Subqueries& taken, std::span<const Expr> expressions);

  // Makes the columns of all that wait available to the conditions of the node, and above it.
  void attach_to_join(Plan& join);
  void attach_to_left_join(Plan& left_join);

  // Computes them only for the rows of `plan`.
  Plan attach_above(Plan plan);

 private:
  struct Waiting {
    const ast::Expr* syntax;
    PlanColumn result;
    Plan rows;
    std::optional<Expr> probe = {};  // without one, `rows` is a single row that holds the result
  };

  Expr add(Waiting subquery);
  Expr add_aggregate(std::string_view program, std::vector<Expr> arguments, Plan rows,
                     const ast::Expr& syntax);
  static void mark(Plan& input, Waiting subquery);

  Context& context_;
  std::vector<Waiting> waiting_;  // a probe reads only those before it
  std::size_t added_ = 0;
  bool shares_repeats_ = false;
};

}  // namespace codims::binder
