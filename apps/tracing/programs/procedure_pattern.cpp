#include "apps/tracing/programs/procedure_pattern.hpp"

#include "apps/tracing/programs/flow_source.hpp"
#include "apps/tracing/programs/programs.hpp"
#include "optimizer/plan_edits.hpp"
#include "wrappers/same_geometry.hpp"

namespace codims::tracing {
namespace {

// The table of which a relation has exactly the rows, as a view may.
const Plan* whole_table(const Plan& plan) {
  if (plan.kind == Plan::Kind::table) return &plan;
  const bool keeps_rows =
      plan.kind == Plan::Kind::project ||
      (plan.kind == Plan::Kind::join && plan.inputs.size() == 1 && plan.expressions.empty());
  return keeps_rows ? whole_table(plan.inputs[0]) : nullptr;
}

class Matcher {
 public:
  Matcher(const Plan& loop, Runtime& runtime)
      : loop_(loop), body_(loop.inputs[1]), runtime_(runtime) {}

  std::optional<Procedure> match() {
    if (find_nodes() && find_relations() && find_particle() && sort_conditions() && check_keys() &&
        check_feedback() && check_flows()) {
      return found_;
    }
    return std::nullopt;
  }

 private:
  bool find_nodes() {
    if (body_.kind != Plan::Kind::project || body_.inputs[0].kind != Plan::Kind::aggregate) {
      return false;
    }
    aggregate_ = body_.inputs.data();
    join_ = aggregate_->inputs.data();
    keys_ = std::span(aggregate_->expressions).first(aggregate_->count);
    if (aggregate_->expressions.size() != keys_.size() + 1) return false;
    found_.trajectory = &aggregate_->expressions.back();
    return found_.trajectory->is_call_to("trajectory") && found_.trajectory->call.overload == 0 &&
           join_->kind == Plan::Kind::join && join_->inputs.size() == 3;
  }

  bool find_relations() {
    for (const Plan& input : join_->inputs) {
      if (input.kind == Plan::Kind::loop_input) found_.state = &input;
      const Plan* table = whole_table(input);
      if (table != nullptr && table->call.program == "cells") cells_ = table;
      if (table != nullptr && table->call.program == "velocities") velocities_ = table;
    }
    return found_.state != nullptr && cells_ != nullptr && velocities_ != nullptr;
  }

  // 0, the place of the round's number, if the expression is no column of the particles.
  std::size_t state_position(const Expr& expression) const {
    const PlanColumn* column =
        expression.is_column() ? found_.state->find_column(expression.column) : nullptr;
    return column == nullptr ? 0 : column - found_.state->columns.data();
  }

  bool find_particle() {
    const std::vector<Expr>& arguments = found_.trajectory->arguments;
    found_.id = state_position(arguments[0]);
    found_.point = state_position(arguments[1]);
    found_.time = state_position(arguments[3]);
    return found_.id != 0 && found_.point != 0 && found_.time != 0 &&
           arguments[0].type == Type::integer;
  }

  static bool is(const Expr& expression, const Plan& table, std::string_view column) {
    return expression.is_column() && expression.column == table.find_column(column)->id;
  }

  bool is_contains(const Expr& call) const {
    return call.is_call_to("contains") && state_position(call.arguments[0]) == found_.point &&
           is(call.arguments[1], *cells_, "cell");
  }

  bool is_matches(const Expr& call) const {
    return call.is_call_to("matches") && is(call.arguments[0], *cells_, "cell") &&
           is(call.arguments[1], *velocities_, "point") &&
           state_position(call.arguments[2]) == found_.time;
  }

  bool depends_only_on_state(const Expr& expression) const {
    const std::vector<ColumnId> read = expression.columns_read();
    return is_deterministic(expression, runtime_.registry()) &&
           std::all_of(read.begin(), read.end(),
                       [&](ColumnId id) { return found_.state->find_column(id) != nullptr; });
  }

  bool sort_conditions() {
    const std::vector<Expr>& conditions = join_->expressions;
    for (const Expr& condition : conditions) {
      if (is_contains(condition) || is_matches(condition)) continue;
      if (!depends_only_on_state(condition)) return false;
      found_.stop_conditions.push_back(&condition);
    }
    return std::any_of(conditions.begin(), conditions.end(),
                       [&](const Expr& c) { return is_contains(c); }) &&
           std::any_of(conditions.begin(), conditions.end(),
                       [&](const Expr& c) { return is_matches(c); });
  }

  // A fused row holds the particle after its step, so a key cannot read it from before.
  bool check_keys() const {
    const std::vector<PlanColumn>& state = found_.state->columns;
    return std::all_of(keys_.begin(), keys_.end(), [&](const Expr& key) {
      const std::vector<ColumnId> read = key.columns_read();
      return depends_only_on_state(key) && std::none_of(read.begin(), read.end(), [&](ColumnId id) {
               return id == state[found_.time].id || id == state[found_.point].id;
             });
    });
  }

  // The position among the aggregate's columns of what a column of the state is in the next round.
  std::optional<std::size_t> source_of_next(std::size_t position) const {
    const Expr& feedback = loop_.expressions[position - 1];
    if (!feedback.is_column()) return std::nullopt;
    const Expr& output =
        body_.expressions[body_.find_column(feedback.column) - body_.columns.data()];
    if (!output.is_column()) return std::nullopt;
    return aggregate_->find_column(output.column) - aggregate_->columns.data();
  }

  bool is_read(std::size_t position) const {
    const auto reads = [id = found_.state->columns[position].id](const Expr& expression) {
      const std::vector<ColumnId> read = expression.columns_read();
      return std::binary_search(read.begin(), read.end(), id);
    };
    return std::any_of(aggregate_->expressions.begin(), aggregate_->expressions.end(), reads) ||
           std::any_of(join_->expressions.begin(), join_->expressions.end(), reads);
  }

  bool check_feedback() {
    for (std::size_t position = 1; position < found_.state->columns.size(); ++position) {
      if (!is_read(position)) continue;
      const std::optional<std::size_t> source = source_of_next(position);
      if (position == found_.time || position == found_.point) {
        if (source != keys_.size() + (position == found_.time ? 0 : 1)) return false;
        continue;
      }
      if (!source || *source >= keys_.size() || state_position(keys_[*source]) != position) {
        return false;
      }
      if (position != found_.id) found_.carried.push_back(position);
    }
    return true;
  }

  bool check_flows() const {
    return is_same_geometry(*open_dataset(cells_->call.options, runtime_)->geometry(0),
                            *open_dataset(velocities_->call.options, runtime_)->geometry(0));
  }

  const Plan& loop_;
  const Plan& body_;
  Runtime& runtime_;
  const Plan* aggregate_ = nullptr;
  const Plan* join_ = nullptr;
  const Plan* cells_ = nullptr;
  const Plan* velocities_ = nullptr;
  std::span<const Expr> keys_;
  Procedure found_;
};

}  // namespace

std::optional<Procedure> match_procedure(const Plan& loop, Runtime& runtime) {
  return Matcher(loop, runtime).match();
}

}  // namespace codims::tracing
