#include <numeric>

#include "operators/compact.hpp"
#include "operators/evaluator.hpp"
#include "operators/merge.hpp"
#include "operators/row_order.hpp"

namespace codims {
namespace {

// Works on batches that hold the input's columns and then the keys that must be computed.
class Sort {
 public:
  Sort(const Plan& plan, const Context& context)
      : order_(plan.order),
        count_(plan.count > 0 ? static_cast<std::size_t>(plan.count) : SIZE_MAX),
        schema_(plan.inputs[0].schema()),
        output_(schema_.size()),
        profile_(context.profile.node(plan)),
        runtime_(context.runtime) {
    const Layout layout = plan.inputs[0].columns;
    std::iota(output_.begin(), output_.end(), 0);
    std::vector<Expr> columns;
    for (const PlanColumn& column : layout) columns.push_back(Expr::reference(column));
    for (const Expr& key : plan.expressions) {
      keys_.push_back(key.is_column() ? position_of(key.column, layout) : columns.size());
      if (key.is_column()) continue;
      columns.push_back(key);
      schema_.push_back({"", key.type});
    }
    add_keys_ = compile_all(columns, layout, context);
  }

  SplitPtr run(SplitPtr input) const {
    const SplitPtr keyed = transform_batches(std::move(input), std::cref(add_keys_));
    const Batch rows = count_ == SIZE_MAX ? collect(*keyed, schema_) : contenders(*keyed);
    return split_in_order(pick_columns(rows, output_), best_rows(rows));
  }

 private:
  Buffer<Row> best_rows(const Batch& rows) const {
    return sorted_rows(pick_columns(rows, keys_), order_, count_, &runtime_);
  }

  // Under a LIMIT, rows that can no longer be among the first are dropped as they come.
  Batch contenders(Split& input) const {
    const std::vector<Type> types = types_of(schema_);
    const auto best = [&](const Batch& rows) {
      const NodeTimer timer(profile_);
      return rows.rows <= count_ ? rows : rows.take(best_rows(rows).span());
    };
    std::vector<Batch> kept;
    std::size_t rows = 0;
    drain(input, [&](const Batch& batch) {
      return [&, batch = best(batch)] {
        kept.push_back(batch);
        rows += batch.rows;
        if (rows / 2 < std::max(count_, batch_rows) && kept.size() < 64 + count_ / 64) return;
        kept = {compacted(best(Batch::concatenate(types, kept)))};
        rows = kept[0].rows;
      };
    });
    return Batch::concatenate(types, kept);
  }

  std::span<const SortOrder> order_;
  std::size_t count_;
  Schema schema_;
  Positions output_;
  Positions keys_;
  Projection add_keys_;
  NodeProfile& profile_;
  const Runtime& runtime_;
};

}  // namespace

Prepared prepare_sort(const Plan& plan, const Context& context) {
  return [input = prepare(plan.inputs[0], context), sort = Sort(plan, context)] {
    return sort.run(input());
  };
}

}  // namespace codims
