#pragma once

#include <optional>
#include <span>
#include <vector>

#include "optimizer/binder/context.hpp"

namespace codims::binder {

// A subquery whose WHERE may equate its own values with those of the query around it. It is run
// once for all rows, with its sides of those equalities as further keys and last columns, and is
// then joined on them.
struct Correlation {
  const ast::Select* select;  // null if the subquery has a form for which that would be wrong
  bool without_rows = false;  // bind it as it is for a row that no row of its FROM matches
  std::vector<const ast::Expr*> outer_sides = {};
};

// The subqueries in the expressions of one SELECT. Each becomes a column that the expression
// reads, and waits here until the node that must supply that column is known.
class Subqueries {
 public:
  explicit Subqueries(Context& context) : context_(context) {}

  // Each returns what stands for the subquery.
  Expr add_value(Plan rows, const ast::Expr& syntax);  // for EXISTS or (query)
  Expr add_membership(Expr value, Plan rows, const ast::Expr& syntax);
  Expr add_correlated(std::vector<Expr> keys, Plan rows, Plan without_rows,
                      const ast::Expr& syntax);

  // From now on, one with the text of an earlier one is that one, so that keys can be recognized.
  void share_repeats() { shares_repeats_ = true; }

  bool empty() const { return waiting_.empty(); }
  bool gives(ColumnId column) const;
  bool depends_on_row(ColumnId column) const;

  // The left sides of IN, and the keys of those that are correlated.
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
    // If it is correlated: the result where `rows` lacks the keys, which are the probe's arguments.
    std::optional<Plan> unmatched = {};
  };

  Expr add(Waiting subquery);
  Plan reduce(Plan rows, std::size_t key_count, const ast::Expr& syntax);
  Expr value_of(Expr reduced, const ast::Expr& syntax);
  void mark(Plan& input, Waiting subquery);
  void look_up(Plan& input, Waiting subquery);

  Context& context_;
  std::vector<Waiting> waiting_;  // a probe reads only those before it
  std::size_t added_ = 0;
  bool shares_repeats_ = false;
};

}  // namespace codims::binder
