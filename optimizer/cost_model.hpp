#pragma once

#include <codims/plan.hpp>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "metadata/statistics.hpp"

namespace codims {

// What earlier runs measured. Each may be left empty.
struct Knowledge {
  std::function<std::optional<TableStatistics>(const Plan& table)> table = {};
  std::function<std::optional<double>(const std::string& program)> cost_per_row_ns = {};
};

// Guesses at time and rows. They only have to rank plans: the eddy corrects them as it runs.
class CostModel {
 public:
  CostModel(const Registry& registry, Knowledge knowledge)
      : registry_(registry), knowledge_(std::move(knowledge)) {}

  const Registry& registry() const { return registry_; }

  // For each row.
  double cost_ns(const Expr& expression) const;
  bool is_costly(const Expr& expression) const;

  // These two know the columns of the nodes that have been estimated.
  double selectivity(const Expr& condition) const;

  // The share of all pairs for which the two sides of an equality are equal.
  double match_share(const Expr& left, const Expr& right) const;

  // Sets the rows of a node other than a join from those of its inputs.
  void estimate(Plan& plan);

 private:
  struct ColumnFacts : ColumnStatistics {
    double rows = 0;  // of the node that makes the column
  };

  void estimate_table(Plan& plan);
  double estimate_groups(const Plan& plan) const;
  const ColumnFacts* facts_of(const Expr& expression) const;
  double comparison_selectivity(const Expr& comparison) const;

  const Registry& registry_;
  Knowledge knowledge_;
  std::map<ColumnId, ColumnFacts> columns_;
};

}  // namespace codims
