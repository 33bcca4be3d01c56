#include "operators/lookup.hpp"

namespace codims {
namespace {

// The first step of the plan finds partners, and the others are filters on the pairs.
struct Joining {
  std::unique_ptr<Lookup> lookup;
  Evaluator accepts;  // empty if every pair is kept
  Positions output;
  Runtime& runtime;
};

Batch side_by_side(Batch left, const Batch& right, std::span<const Row> right_rows) {
  for (const Column& column : right.columns)
    left.columns.push_back(column.take_or_null(right_rows));
  return left;
}

class LeftJoin final : public Operator {
 public:
  LeftJoin(OperatorPtr input, const Joining& joining)
      : input_(std::move(input)), joining_(joining) {}

  bool next(Batch& out) override {
    kept_ = {};
    while (kept_.probe_rows.empty()) {
      joining_.runtime.check_cancelled();
      if (!partners_) {
        if (!input_->next(left_)) return false;
        partners_ = joining_.lookup->probe(left_);
        settled_ = 0;
      }
      if (partners_(pairs_)) {
        keep_accepted_pairs();
      } else {
        keep_unmatched_before(static_cast<Row>(left_.rows));
        partners_ = nullptr;
      }
    }
    out = pick_columns(rows_of(kept_), joining_.output);
    return true;
  }

 private:
  Batch rows_of(const Matches& pairs) const {
    return side_by_side(left_.take(pairs.probe_rows), joining_.lookup->rows(), pairs.indexed_rows);
  }

  void keep_accepted_pairs() {
    const Selection accepted = joining_.accepts
                                   ? Selection::true_rows(joining_.accepts(rows_of(pairs_)))
                                   : Selection::all(pairs_.probe_rows.size());
    for (std::size_t i = 0; i < accepted.size(); ++i) {
      const Row probe = pairs_.probe_rows[accepted[i]];
      keep_unmatched_before(probe);
      keep(probe, pairs_.indexed_rows[accepted[i]]);
    }
  }

  void keep_unmatched_before(Row end) {
    while (settled_ < end) keep(settled_, no_row);
  }

  void keep(Row probe, Row partner) {
    kept_.probe_rows.push_back(probe);
    kept_.indexed_rows.push_back(partner);
    settled_ = probe + 1;
  }

  OperatorPtr input_;
  const Joining& joining_;
  Batch left_;
  MatchCursor partners_;
  Matches pairs_;
  Matches kept_;
  Row settled_ = 0;  // every left row before this one is in the output
};

}  // namespace

Prepared prepare_left_join(const Plan& plan, const Context& context) {
  std::vector<PlanColumn> layout = plan.inputs[0].columns;
  auto lookup = Lookup::prepare(plan, plan.steps[0], layout, context);
  layout.insert(layout.end(), plan.inputs[1].columns.begin(), plan.inputs[1].columns.end());
  Expr filters{.kind = Expr::Kind::all, .type = Type::boolean};
  for (const EddyStep& step : std::span(plan.steps).subspan(1)) {
    filters.arguments.push_back(plan.expressions[step.conditions[0]]);
  }
  auto joining = std::make_shared<Joining>(
      Joining{std::move(lookup),
              filters.arguments.empty() ? Evaluator() : compile(filters, layout, context),
              positions_of(plan.columns, layout), context.runtime});
  return [input = prepare(plan.inputs[0], context), joining] {
    joining->lookup->load();
    return wrap_tasks(input(), [joining](OperatorPtr task) {
      return std::make_unique<LeftJoin>(std::move(task), *joining);
    });
  };
}

}  // namespace codims
