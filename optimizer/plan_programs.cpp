#include "optimizer/plan_programs.hpp"

#include <algorithm>

namespace codims {

std::vector<const Program*> programs_of(const Plan& node, const Registry& registry) {
  std::vector<const Program*> programs;
  if (node.kind == Plan::Kind::table) programs.push_back(&registry.table(node.call));
  for (std::size_t i = 0; i < node.expressions.size(); ++i) {
    const Expr& whole = node.expressions[i];
    const bool aggregates =
        node.kind == Plan::Kind::aggregate && i >= static_cast<std::size_t>(node.count);
    visit_calls(whole, [&](const Expr& part) {
      if (part.kind != Expr::Kind::call) return;
      if (aggregates && &part == &whole) return programs.push_back(&registry.aggregate(part.call));
      programs.push_back(&registry.scalar(part.call));
    });
  }
  return programs;
}

bool all_deterministic(const std::vector<const Program*>& programs) {
  return std::all_of(programs.begin(), programs.end(),
                     [](const Program* program) { return program->traits.deterministic; });
}

}  // namespace codims
