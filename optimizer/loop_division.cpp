#include "optimizer/loop_division.hpp"

#include <codims/registry.hpp>

namespace codims {
namespace {

// What the node calls the values that reach it in the column `id`, if it passes them on.
std::optional<ColumnId> passed_on(const Plan& node, ColumnId id) {
  if (node.kind != Plan::Kind::project && node.kind != Plan::Kind::aggregate) {
    return node.find_column(id) != nullptr ? std::optional(id) : std::nullopt;
  }
  const std::size_t computed =
      node.kind == Plan::Kind::project ? node.columns.size() : static_cast<std::size_t>(node.count);
  for (std::size_t i = 0; i < computed; ++i) {
    const Expr& expression = node.expressions[i];
    if (expression.is_column() && expression.column == id) return node.columns[i].id;
  }
  return std::nullopt;
}

// Whether every aggregate groups by the column, and the next round gets it back unchanged.
bool is_lasting_key(const Plan& loop, const std::vector<const Plan*>& steps, std::size_t column) {
  std::optional<ColumnId> id = steps.back()->columns[column + 1].id;
  for (auto step = steps.rbegin(); id && step != steps.rend(); ++step) id = passed_on(**step, *id);
  const Expr& carried = loop.expressions[column];
  return id && carried.is_column() && carried.column == *id;
}

}  // namespace

bool divides_by_rows(const Plan& node, std::size_t input, const Registry& registry) {
  switch (node.kind) {
    case Plan::Kind::join: return true;
    case Plan::Kind::project:
    case Plan::Kind::left_join:
    case Plan::Kind::mark_join: return input == 0;
    case Plan::Kind::table:
      return input == 0 && registry.table(node.call).traits.division == Division::by_rows;
    default: return false;
  }
}

std::optional<LoopDivision> divide_loop(const Plan& loop, const Registry& registry) {
  LoopDivision division;
  bool groups = false;
  const Plan* node = &loop.inputs[1];
  while (node->kind != Plan::Kind::loop_input) {
    const Plan* changing = nullptr;
    groups |= node->kind == Plan::Kind::aggregate;
    for (std::size_t i = 0; i < node->inputs.size(); ++i) {
      const Plan& input = node->inputs[i];
      if (!input.reads_loop_input()) {
        division.side_inputs.push_back(&input);
        continue;
      }
      const bool divides =
          node->kind == Plan::Kind::aggregate || divides_by_rows(*node, i, registry);
      if (changing != nullptr || !divides) return std::nullopt;
      changing = &input;
    }
    if (changing == nullptr) return std::nullopt;
    division.steps.push_back(node);
    node = changing;
  }
  division.steps.push_back(node);
  if (!groups) return division;
  for (std::size_t column = 0; column < loop.expressions.size(); ++column) {
    if (!is_lasting_key(loop, division.steps, column)) continue;
    division.key = column;
    return division;
  }
  return std::nullopt;
}

}  // namespace codims
