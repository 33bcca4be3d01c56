#include <algorithm>
#include <codims/program_errors.hpp>
#include <codims/registry.hpp>
#include <utility>

#include "optimizer/passes.hpp"
#include "optimizer/plan_edits.hpp"

namespace codims {
namespace {

using Conditions = std::vector<Expr>;

template <class Test>
Conditions extract(Conditions& conditions, Test test) {
  const auto others = std::stable_partition(conditions.begin(), conditions.end(), test);
  Conditions extracted(std::make_move_iterator(conditions.begin()),
                       std::make_move_iterator(others));
  conditions.erase(conditions.begin(), others);
  return extracted;
}

void append(Conditions& to, Conditions from) {
  for (Expr& condition : from) {
    if (condition.kind == Expr::Kind::all) {
      append(to, std::move(condition.arguments));
    } else if (condition.kind != Expr::Kind::constant || condition.value != Value(true)) {
      to.push_back(std::move(condition));
    }
  }
}

class Pusher {
 public:
  Pusher(Planner& planner, const CostModel& costs)
      : planner_(planner), registry_(planner.runtime().registry()), costs_(costs) {}

  // For a parent that finds its input's columns by position.
  void push_keeping_columns(Plan& plan, Conditions conditions) {
    std::vector<PlanColumn> columns = plan.columns;
    push(plan, std::move(conditions));
    if (!same_columns(columns, plan.columns)) project_to(plan, std::move(columns));
  }

 private:
  // Afterwards the plan has at least the columns that it had.
  void push(Plan& plan, Conditions conditions) {
    switch (plan.kind) {
      case Plan::Kind::join: return push_into_join(plan, std::move(conditions));
      case Plan::Kind::table: offer_to_program(plan, conditions); break;
      case Plan::Kind::left_join: push_into_right_side(plan); [[fallthrough]];
      case Plan::Kind::mark_join:
      case Plan::Kind::sort: push_past(plan, conditions); break;
      case Plan::Kind::project: push_through(plan, plan.columns.size(), conditions); break;
      case Plan::Kind::aggregate:
        push_through(plan, static_cast<std::size_t>(plan.count), conditions);
        break;
      case Plan::Kind::union_all: push_into_each(plan, conditions); break;
      default:
        for (Plan& input : plan.inputs) push_keeping_columns(input, {});
    }
    filter_by(plan, std::move(conditions));
  }

  // A costly condition stays above joins, where it may meet fewer rows; ordering them decides.
  bool moves_freely(const Expr& condition) const {
    return is_deterministic(condition, registry_) && !costs_.is_costly(condition);
  }

  // No index serves `a IS b`, but one serves this equality, which follows from it.
  void add_keys_for_is(Conditions& conditions) const {
    Conditions keys;
    for (const Expr& condition : conditions) {
      if (!condition.is_call_to("not") || !condition.arguments[0].is_call_to("is distinct from") ||
          !moves_freely(condition))
        continue;
      std::vector<Expr> sides = condition.arguments[0].arguments;
      for (Expr& side : sides) {
        const Type type = side.type;
        const Value zero = type == Type::text   ? Value("")
                           : type == Type::vec3 ? Value(Vec3{})
                                                : Value(false);
        side = {.kind = Expr::Kind::coalesce,
                .type = type,
                .arguments = {side, planner_.convert(Expr::constant(zero), type)}};
      }
      keys.push_back(planner_.bind_scalar("=", std::move(sides)));
    }
    append(conditions, std::move(keys));
  }

  void offer_to_program(Plan& plan, Conditions& conditions) {
    for (Plan& input : plan.inputs) push_keeping_columns(input, {});
    const TableProgram& program = registry_.table(plan.call);
    if (!program.push_condition) return;
    extract(conditions, [&](const Expr& condition) {
      if (!is_deterministic(condition, registry_)) return false;
      bool taken = false;
      plan_with_program(program, plan.range,
                        [&] { taken = program.push_condition(plan, condition, planner_); });
      return taken;
    });
  }

  void push_past(Plan& plan, Conditions& conditions) {
    if (plan.kind == Plan::Kind::mark_join) push_keeping_columns(plan.inputs[1], {});
    push(plan.inputs[0], extract(conditions, [&](const Expr& condition) {
           return reads_only(condition, plan.inputs[0]) && is_deterministic(condition, registry_);
         }));
    inherit_columns(plan);
  }

  void push_into_right_side(Plan& plan) {
    append(plan.expressions, std::exchange(plan.expressions, {}));
    push(plan.inputs[1], extract(plan.expressions, [&](const Expr& condition) {
           return reads_only(condition, plan.inputs[1]) && moves_freely(condition);
         }));
    add_keys_for_is(plan.expressions);
  }

  // The first `count` columns are given by the first expressions. One that is costly is not
  // copied into a condition, as it would then be computed twice.
  void push_through(Plan& plan, std::size_t count, Conditions& conditions) {
    const auto columns = std::span(plan.columns).first(count);
    const auto can_pass = [&](const Expr& condition) {
      if (count == 0 || !is_deterministic(condition, registry_)) return false;
      const std::vector<ColumnId> read = condition.columns_read();
      return std::all_of(read.begin(), read.end(), [&](ColumnId id) {
        const auto position = static_cast<std::size_t>(plan.find_column(id) - columns.data());
        return position < count &&
               (plan.expressions[position].is_column() ||
                (moves_freely(plan.expressions[position]) && !costs_.is_costly(condition)));
      });
    };
    Conditions below;
    for (Expr& condition : extract(conditions, can_pass)) {
      append(below, {substitute(std::move(condition), columns, plan.expressions)});
    }
    push(plan.inputs[0], std::move(below));
  }

  void push_into_each(Plan& plan, Conditions& conditions) {
    const Conditions shared = extract(conditions, [&](const Expr& c) { return moves_freely(c); });
    for (Plan& input : plan.inputs) {
      Conditions renamed;
      for (const Expr& condition : shared) {
        renamed.push_back(substitute(condition, plan.columns, references_to(input.columns)));
      }
      push_keeping_columns(input, std::move(renamed));
    }
  }

  // A join with a condition that is not deterministic stays apart, so that the condition is still
  // computed once for each of its own rows.
  void flatten(Plan plan, std::vector<Plan>& inputs, Conditions& conditions) const {
    while (only_passes_columns(plan)) replace_by_input(plan);
    const bool merges =
        plan.kind == Plan::Kind::join &&
        std::all_of(plan.expressions.begin(), plan.expressions.end(),
                    [&](const Expr& condition) { return is_deterministic(condition, registry_); });
    if (!merges) return inputs.push_back(std::move(plan));
    for (Plan& input : plan.inputs) flatten(std::move(input), inputs, conditions);
    append(conditions, std::move(plan.expressions));
  }

  void push_into_join(Plan& plan, Conditions from_above) {
    Conditions conditions;
    for (Plan& input : std::exchange(plan.inputs, {})) {
      flatten(std::move(input), plan.inputs, conditions);
    }
    append(conditions, std::move(plan.expressions));
    append(conditions, std::move(from_above));
    const bool alone = plan.inputs.size() == 1;
    for (Plan& input : plan.inputs) {
      push(input, extract(conditions, [&](const Expr& condition) {
             return reads_only(condition, input) &&
                    (alone ? is_deterministic(condition, registry_) : moves_freely(condition));
           }));
    }
    if (!alone) add_keys_for_is(conditions);
    plan.expressions = std::move(conditions);
    inherit_columns(plan);
    if (alone && plan.expressions.empty()) replace_by_input(plan);
  }

  Planner& planner_;
  const Registry& registry_;
  const CostModel& costs_;
};

}  // namespace

void push_conditions(Plan& plan, Planner& planner, const CostModel& costs) {
  Pusher(planner, costs).push_keeping_columns(plan, {});
}

}  // namespace codims
