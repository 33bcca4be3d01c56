#pragma once

#include <span>
#include <vector>

#include "optimizer/binder/relations.hpp"
#include "optimizer/binder/subqueries.hpp"

namespace codims::binder {

// The keys and aggregates of one SELECT. Its expressions are first bound as if they could read
// both the columns of FROM and the results of aggregates, and then lifted above the grouping.
class Grouping {
 public:
  Grouping(Context& context, const Relations& relations)
      : context_(context), relations_(relations), below_(context) {}

  // Returns the columns of the result. Equal calls share them.
  std::vector<PlanColumn> add_aggregate(Expr call);
  void add_key(const Expr& key, const std::string& name = "key");

  // Makes a key of each column of FROM that the expression reads outside the other keys.
  void add_keys_for(const Expr& expression);

  std::size_t calls_seen() const { return calls_seen_; }
  const PlanColumn* record_field(std::string_view name) const;
  const PlanColumn* column_of_key(const Expr& expression) const;

  // Throws for such as x - avg(x), where a key made of x would leave avg nothing to average.
  void refuse_aggregate_of_keys(const Expr& expression) const;

  // Takes the subqueries that keys and aggregates read. The others are computed for each group.
  void take_subqueries(Subqueries& all);

  // Replaces each key in the expression with its column. Throws if a column of FROM is left.
  void lift(Expr& expression);

  Plan build(Plan input);  // the last call

 private:
  Context& context_;
  const Relations& relations_;
  Subqueries below_;
  std::vector<Expr> keys_;
  std::vector<PlanColumn> key_columns_;
  std::vector<Expr> calls_;
  std::vector<std::vector<PlanColumn>> results_;
  std::size_t calls_seen_ = 0;
};

}  // namespace codims::binder
