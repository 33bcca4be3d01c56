#include "operators/evaluator.hpp"

namespace codims {

Prepared prepare_values(const Plan& plan, const Context& context) {
  Batch rows{{}, static_cast<std::size_t>(plan.count)};
  for (std::size_t column = 0; column < plan.columns.size(); ++column) {
    ColumnBuilder builder(plan.columns[column].type);
    for (std::size_t row = 0; row < rows.rows; ++row) {
      const Expr& cell = plan.expressions[row * plan.columns.size() + column];
      builder.append(cell.kind == Expr::Kind::constant
                         ? cell.value
                         : compile(cell, {}, context)(Batch{{}, 1}).get(0));
    }
    rows.columns.push_back(builder.finish());
  }
  return [rows] { return split_rows(rows); };
}

}  // namespace codims
