#include <algorithm>

#include "operators/context.hpp"
#include "operators/merge.hpp"
#include "operators/staged_split.hpp"

namespace codims {
namespace {

constexpr std::size_t rows_per_stage = 64 * batch_rows;

class Limit {
 public:
  Limit(SplitPtr input, const Plan& plan)
      : input_(std::move(input)),
        to_skip_(static_cast<std::size_t>(std::max<std::int64_t>(plan.first, 0))),
        to_keep_(plan.count < 0 ? SIZE_MAX : static_cast<std::size_t>(plan.count)) {}

  SplitPtr next_stage() {
    while (to_skip_ > 0 && to_keep_ > 0) {
      if (take(to_skip_).empty()) return nullptr;
    }
    std::vector<Batch> batches = take(to_keep_);
    const std::size_t count = batches.size();
    if (count == 0) return nullptr;
    return split_pieces(count,
                        [batches = std::move(batches)](std::size_t i) { return batches[i]; });
  }

 private:
  std::vector<Batch> take(std::size_t& wanted) {
    std::vector<Batch> batches = input_.next_rows(std::min(wanted, rows_per_stage));
    for (const Batch& batch : batches) wanted -= batch.rows;
    return batches;
  }

  Merge input_;
  std::size_t to_skip_;
  std::size_t to_keep_;
};

}  // namespace

Prepared prepare_limit(const Plan& plan, const Context& context) {
  return [input = prepare(plan.inputs[0], context), &plan] {
    return split_stages(
        [limit = std::make_shared<Limit>(input(), plan)] { return limit->next_stage(); });
  };
}

}  // namespace codims
