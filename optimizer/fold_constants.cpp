#include <algorithm>
#include <codims/registry.hpp>

#include "optimizer/passes.hpp"

namespace codims {
namespace {

// An argument of CASE and its like may never be reached, so its error waits for a row that does.
void fold(Expr& expression, Runtime& runtime, bool always_reached) {
  if (expression.kind == Expr::Kind::constant || expression.is_column()) return;
  const bool is_call = expression.kind == Expr::Kind::call;
  for (Expr& argument : expression.arguments) fold(argument, runtime, always_reached && is_call);
  const auto is_constant = [](const Expr& e) { return e.kind == Expr::Kind::constant; };
  if (!std::all_of(expression.arguments.begin(), expression.arguments.end(), is_constant)) return;
  if (is_call && !runtime.registry().scalar(expression.call).traits.deterministic) return;
  try {
    Value value = runtime.compile(expression, {})(Batch{{}, 1}).get(0);
    expression = {.type = expression.type, .value = std::move(value), .range = expression.range};
  } catch (const Error& error) {
    if (always_reached || error.kind() == ErrorKind::cancelled) throw;
  }
}

}  // namespace

void fold_constants(Plan& plan, Runtime& runtime) {
  for (Plan& input : plan.inputs) fold_constants(input, runtime);
  for (std::int64_t i = 0; i < std::ssize(plan.expressions); ++i) {
    Expr& expression = plan.expressions[static_cast<std::size_t>(i)];
    if (plan.kind == Plan::Kind::aggregate && i >= plan.count) {
      for (Expr& argument : expression.arguments) fold(argument, runtime, true);
    } else {
      fold(expression, runtime, true);
    }
  }
}

}  // namespace codims
