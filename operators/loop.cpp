#include <deque>

#include "operators/compact.hpp"
#include "operators/evaluator.hpp"
#include "operators/leg.hpp"
#include "operators/merge.hpp"
#include "operators/staged_split.hpp"

namespace codims {
namespace {

constexpr std::int64_t rounds_between_compactions = 16;

Batch numbered(Batch rows, std::int64_t round) {
  rows.columns.insert(rows.columns.begin(), Column::repeat(Type::integer, round, rows.rows));
  return rows;
}

// Passes a task's rows on, numbered, and keeps what the next round needs of them.
class Feedback final : public Operator {
 public:
  Feedback(OperatorPtr input, const Projection& carry, std::int64_t round, std::vector<Batch>& kept)
      : input_(std::move(input)), carry_(carry), round_(round), kept_(kept) {}

  bool next(Batch& out) override {
    if (!input_->next(out)) return false;
    kept_.push_back(carry_(out));
    out = numbered(std::move(out), round_);
    return true;
  }

 private:
  OperatorPtr input_;
  const Projection& carry_;
  std::int64_t round_;
  std::vector<Batch>& kept_;
};

class Loop {
 public:
  Loop(const Plan& plan, Context context)
      : plan_(plan),
        leg_(leg_of(plan, context)),
        initial_(prepare(plan.inputs[0], context)),
        carry_(compile_all(plan.expressions, plan.inputs[1].columns, context)) {
    for (const Expr& carried : plan.expressions) carried_types_.push_back(carried.type);
    context.loop_rows = &rows_;
    body_ = prepare(plan.inputs[1], context);
  }

  SplitPtr round(std::int64_t done_here) {
    const std::int64_t index = done_here + (leg_ != nullptr ? leg_->first_wave : 0);
    if (index >= plan_.count) return nullptr;
    Batch rows = done_here == 0 ? collect(*initial_(), plan_.inputs[0].schema()) : carried_rows();
    if (index > 0 && rows.empty()) return nullptr;
    if (leg_ != nullptr) {
      if (done_here == leg_->most_waves) {
        leg_->left = std::move(rows);
        return nullptr;
      }
      leg_->waves = done_here + 1;
      leg_->gave_rows = true;
    }
    if ((done_here + 1) % rounds_between_compactions == 0) rows = compacted(std::move(rows));
    const std::int64_t number = plan_.first + index;
    rows_ = numbered(std::move(rows), number);
    kept_.clear();
    return wrap_tasks(body_(), [this, number](OperatorPtr task) {
      return std::make_unique<Feedback>(std::move(task), carry_, number, kept_.emplace_back());
    });
  }

 private:
  Batch carried_rows() const {
    std::vector<Batch> parts;
    for (const auto& batches : kept_) parts.insert(parts.end(), batches.begin(), batches.end());
    return Batch::concatenate(carried_types_, parts);
  }

  const Plan& plan_;
  Leg* leg_;
  Prepared initial_;
  Prepared body_;
  Projection carry_;
  std::vector<Type> carried_types_;
  Batch rows_;
  std::deque<std::vector<Batch>> kept_;  // one list for each task of the round
};

}  // namespace

Prepared prepare_loop(const Plan& plan, const Context& context) {
  return [loop = std::make_shared<Loop>(plan, context)] {
    return split_stages([loop, index = std::int64_t{0}]() mutable { return loop->round(index++); });
  };
}

}  // namespace codims
