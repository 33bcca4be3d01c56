#include <codims/runtime.hpp>

#include "apps/rendering/programs.hpp"
#include "apps/rendering/vis_spec.hpp"

namespace codims {
namespace {

// The call to `blocks` below `node` that a column comes from, or null.
Plan* blocks_behind(Plan& node, ColumnId column) {
  for (Plan& input : node.inputs) {
    if (input.find_column(column) == nullptr) continue;
    if (input.kind != Plan::Kind::table) return blocks_behind(input, column);
    return input.call.program == "blocks" ? &input : nullptr;
  }
  return nullptr;
}

void pass_field(const Expr& expression, Plan& node, Runtime& runtime) {
  for (const Expr& argument : expression.arguments) pass_field(argument, node, runtime);
  if (!expression.is_call_to("raycast") && !expression.is_call_to("complete_visspec")) return;
  const Expr& block = expression.arguments[0];
  const Expr& view = expression.arguments[1];
  Plan* const blocks = block.is_column() ? blocks_behind(node, block.column) : nullptr;
  if (blocks == nullptr || !view.columns_read().empty()) return;
  const Value spec = runtime.compile(view, {})(Batch{{}, 1}).get(0);
  if (spec.is_null()) return;
  const std::string& field = spec.handle().as<VisSpec>().field;
  if (!field.empty()) blocks->call.options.set(vis_spec_field_option, field);
}

}  // namespace

Rewrite field_from_vis_spec() {
  return {"field_from_visspec", [](Plan& node, Planner& planner) {
            for (const Expr& expression : node.expressions) {
              pass_field(expression, node, planner.runtime());
            }
          }};
}

}  // namespace codims
