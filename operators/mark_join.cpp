#include <optional>

#include "operators/evaluator.hpp"
#include "operators/hash_index.hpp"
#include "operators/merge.hpp"

namespace codims {
namespace {

class Members {
 public:
  Members(const Batch& values, const Runtime& runtime)
      : index_(values, runtime),
        empty_(values.empty()),
        has_null_(Selection::complete_rows(values).size() < values.rows) {}

  // A value that is not found is unknown if it, or any member, is NULL.
  Column contain(const Column& values) const {
    const Buffer<Row> found = index_.find({{values}, values.size()});
    Column marks(Type::boolean, values.size());
    const std::span<bool> present = marks.writable<bool>();
    for (std::size_t row = 0; row < present.size(); ++row) present[row] = found[row] != no_row;
    if (has_null_ || (!empty_ && !values.nulls().empty())) {
      const std::span<bool> unknown = marks.writable_nulls();
      for (std::size_t row = 0; row < present.size(); ++row) {
        unknown[row] = !present[row] && (has_null_ || values.is_null(row));
      }
    }
    return marks;
  }

 private:
  HashIndex index_;
  bool empty_;
  bool has_null_;
};

}  // namespace

Prepared prepare_mark_join(const Plan& plan, const Context& context) {
  return [&list = plan.inputs[1], &runtime = context.runtime,
          input = prepare(plan.inputs[0], context), open_list = prepare(plan.inputs[1], context),
          value = compile(plan.expressions[0], plan.inputs[0].columns, context),
          members = std::make_shared<std::optional<Members>>()] {
    if (!*members || list.reads_loop_input())
      members->emplace(collect(*open_list(), list.schema()), runtime);
    return transform_batches(input(), [&](Batch batch) {
      batch.columns.push_back((*members)->contain(value(batch)));
      return batch;
    });
  };
}

}  // namespace codims
