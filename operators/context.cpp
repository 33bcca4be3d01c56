#include "operators/context.hpp"

namespace codims {
namespace {

// Counts and times a node's rows, and is where a cancelled query stops.
class Metered final : public Operator {
 public:
  Metered(OperatorPtr input, NodeProfile& node, Runtime& runtime)
      : input_(std::move(input)), node_(node), runtime_(runtime) {}

  bool next(Batch& out) override {
    runtime_.check_cancelled();
    const NodeTimer timer(node_);
    const bool more = input_->next(out);
    if (more) node_.rows_out += static_cast<std::int64_t>(out.rows);
    return more;
  }

 private:
  OperatorPtr input_;
  NodeProfile& node_;
  Runtime& runtime_;
};

class MeteredSplit final : public Split {
 public:
  MeteredSplit(SplitPtr input, NodeProfile& node, Runtime& runtime)
      : input_(std::move(input)), node_(node), runtime_(runtime) {}

  bool next_wave() override {
    runtime_.check_cancelled();
    const NodeTimer timer(node_);
    return input_->next_wave();
  }

  OperatorPtr next_task() override {
    OperatorPtr task = input_->next_task();
    if (!task) return nullptr;
    ++node_.tasks;
    return std::make_unique<Metered>(std::move(task), node_, runtime_);
  }

 private:
  SplitPtr input_;
  NodeProfile& node_;
  Runtime& runtime_;
};

}  // namespace

Prepared prepare_unmetered(const Plan& plan, const Context& context) {
  if (context.replace) {
    if (Prepared replacement = context.replace(plan, context)) return replacement;
  }
  switch (plan.kind) {
    case Plan::Kind::table: return prepare_table(plan, context);
    case Plan::Kind::values: return prepare_values(plan, context);
    case Plan::Kind::join: return prepare_eddy(plan, context);
    case Plan::Kind::left_join: return prepare_left_join(plan, context);
    case Plan::Kind::mark_join: return prepare_mark_join(plan, context);
    case Plan::Kind::project: return prepare_project(plan, context);
    case Plan::Kind::aggregate: return prepare_aggregate(plan, context);
    case Plan::Kind::sort: return prepare_sort(plan, context);
    case Plan::Kind::limit: return prepare_limit(plan, context);
    case Plan::Kind::union_all: return prepare_union_all(plan, context);
    case Plan::Kind::loop: return prepare_loop(plan, context);
    case Plan::Kind::loop_input: break;
  }
  if (context.loop_rows == nullptr) throw Error(ErrorKind::internal, "a loop's input has no loop");
  return [rows = context.loop_rows] { return split_rows(*rows); };
}

Prepared prepare(const Plan& plan, const Context& context) {
  return [open = prepare_unmetered(plan, context), &node = context.profile.node(plan),
          &runtime = context.runtime] {
    return std::make_unique<MeteredSplit>(split_later(std::cref(open)), node, runtime);
  };
}

}  // namespace codims
