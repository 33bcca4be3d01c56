#pragma once

#include <codims/registry.hpp>
#include <vector>

namespace codims {

template <class Visit>
void visit_calls(const Expr& expression, const Visit& visit) {
  visit(expression);
  for (const Expr& argument : expression.arguments) visit_calls(argument, visit);
}

// Those that the node itself calls, with a table node's own first.
std::vector<const Program*> programs_of(const Plan& node, const Registry& registry);

bool all_deterministic(const std::vector<const Program*>& programs);

}  // namespace codims
