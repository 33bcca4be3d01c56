// A rewrite, which turns pow(x, 2) into the faster x * x:
//   EXPLAIN SELECT pow(u, 2) FROM 'probes.csv'
#include <codims/plugin.hpp>

using namespace codims;

// The binder converts INTEGER arguments of pow to REAL.
static const Expr& before_conversion(const Expr& expression) {
  const bool converts = expression.is_call_to("cast") && expression.arguments[0].type.is_number();
  return converts && expression.type == Type::real ? expression.arguments[0] : expression;
}

static void multiply_squares(Expr& expression, Planner& planner) {
  for (Expr& argument : expression.arguments) multiply_squares(argument, planner);
  if (!expression.is_call_to("pow")) return;
  const Expr& base = expression.arguments[0];
  const Value& exponent = before_conversion(expression.arguments[1]).value;
  // Anything but a column would be computed twice.
  if (before_conversion(base).is_column() && exponent.type().is_number() && exponent.real() == 2) {
    expression = planner.bind_scalar("*", {base, base});
  }
}

CODIMS_PLUGIN(square, registry) {
  registry.add(Setting{"multiply_squares", true, "Compute pow(x, 2) as x * x."});
  // It is offered every node of the plan, and must leave the node's columns as they are.
  registry.add(Rewrite{"multiply_squares", [](Plan& node, Planner& planner) {
                         if (!planner.setting("multiply_squares").boolean()) return;
                         for (Expr& each : node.expressions) multiply_squares(each, planner);
                       }});
}
