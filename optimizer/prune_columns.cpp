#include <algorithm>
#include <codims/registry.hpp>
#include <set>

#include "optimizer/passes.hpp"
#include "optimizer/plan_edits.hpp"

namespace codims {
namespace {

using Needed = std::set<ColumnId>;

void add_reads(Needed& needed, std::span<const Expr> expressions) {
  for (const Expr& expression : expressions) {
    for (const ColumnId id : expression.columns_read()) needed.insert(id);
  }
}

template <class T, class Keep>
void keep_at(std::vector<T>& items, Keep keep) {
  std::vector<T> kept;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (keep(i)) kept.push_back(std::move(items[i]));
  }
  items = std::move(kept);
}

std::vector<PlanColumn> only(std::vector<PlanColumn> columns, const Needed& needed) {
  std::erase_if(columns, [&](const PlanColumn& column) { return !needed.contains(column.id); });
  for (PlanColumn& column : columns) column.needed = true;
  return columns;
}

class Pruner {
 public:
  explicit Pruner(const Registry& registry) : registry_(registry) {}

  // Leaves the plan with just these columns, in this order and by these names.
  void prune_to(Plan& plan, const std::vector<PlanColumn>& columns) {
    Needed needed;
    for (const PlanColumn& column : columns) needed.insert(column.id);
    prune(plan, needed);
    if (!same_columns(columns, plan.columns)) return project_to(plan, only(columns, needed));
    const auto same_name = [](const Field& a, const Field& b) { return a.name == b.name; };
    if (std::equal(columns.begin(), columns.end(), plan.columns.begin(), same_name)) return;
    // A table program knows its columns by their names.
    if (plan.kind == Plan::Kind::table) return project_to(plan, columns);
    plan.columns = columns;
  }

 private:
  // Leaves the plan with at least those of its columns that are needed.
  void prune(Plan& plan, const Needed& needed) {
    switch (plan.kind) {
      case Plan::Kind::table: return prune_table(plan, needed);
      case Plan::Kind::project: return prune_project(plan, needed);
      case Plan::Kind::aggregate: return prune_aggregate(plan, needed);
      case Plan::Kind::union_all: return prune_union(plan, needed);
      case Plan::Kind::mark_join: return prune_mark_join(plan, needed);
      case Plan::Kind::join:
      case Plan::Kind::left_join:
        prune_inputs(plan, needed);
        plan.columns = only(std::move(plan.columns), needed);
        return;
      case Plan::Kind::sort:
      case Plan::Kind::limit: prune_inputs(plan, needed); return inherit_columns(plan);
      default: keep_inputs_whole(plan);
    }
  }

  void prune_inputs(Plan& plan, Needed needed) {
    add_reads(needed, plan.expressions);
    for (Plan& input : plan.inputs) prune(input, needed);
  }

  void keep_inputs_whole(Plan& plan) {
    for (Plan& input : plan.inputs) prune_to(input, std::vector(input.columns));
  }

  void prune_table(Plan& plan, Needed needed) {
    keep_inputs_whole(plan);
    std::vector<PlanColumn> kept = only(plan.columns, needed);
    add_reads(needed, plan.expressions);
    for (PlanColumn& column : plan.columns) column.needed = needed.contains(column.id);
    if (kept.size() < plan.columns.size()) project_to(plan, std::move(kept));
  }

  void prune_project(Plan& plan, const Needed& needed) {
    keep_at(plan.expressions, [&](std::size_t i) { return needed.contains(plan.columns[i].id); });
    plan.columns = only(std::move(plan.columns), needed);
    prune_inputs(plan, {});
    if (only_passes_columns(plan.inputs[0])) replace_by_input(plan.inputs[0]);
    if (!only_passes_columns(plan)) return;
    Plan& input = plan.inputs[0];
    if (same_columns(plan.columns, input.columns)) replace_by_input(plan);
  }

  void prune_aggregate(Plan& plan, const Needed& needed) {
    const auto keys = static_cast<std::size_t>(plan.count);
    std::vector<PlanColumn> columns(plan.columns.begin(), plan.columns.begin() + plan.count);
    std::size_t next_column = keys;
    keep_at(plan.expressions, [&](std::size_t i) {
      if (i < keys) return true;
      const Call& call = plan.expressions[i].call;
      const auto fields = std::span(plan.columns).subspan(next_column, call.result.size());
      next_column += fields.size();
      const auto is_needed = [&](const PlanColumn& field) { return needed.contains(field.id); };
      if (!registry_.aggregate(call).drops_null_groups &&
          std::none_of(fields.begin(), fields.end(), is_needed)) {
        return false;
      }
      columns.insert(columns.end(), fields.begin(), fields.end());
      return true;
    });
    plan.columns = std::move(columns);
    prune_inputs(plan, {});
  }

  void prune_union(Plan& plan, const Needed& needed) {
    for (Plan& input : plan.inputs) {
      std::vector<PlanColumn> columns = input.columns;
      keep_at(columns, [&](std::size_t i) { return needed.contains(plan.columns[i].id); });
      prune_to(input, columns);
    }
    plan.columns = only(std::move(plan.columns), needed);
  }

  void prune_mark_join(Plan& plan, Needed needed) {
    if (!needed.contains(plan.columns.back().id)) {
      replace_by_input(plan);
      return prune(plan, needed);
    }
    add_reads(needed, plan.expressions);
    prune(plan.inputs[0], needed);
    prune_to(plan.inputs[1], std::vector(plan.inputs[1].columns));
    inherit_columns(plan);
  }

  const Registry& registry_;
};

}  // namespace

void prune_columns(Plan& plan, const Registry& registry) {
  Pruner(registry).prune_to(plan, std::vector(plan.columns));
}

}  // namespace codims
