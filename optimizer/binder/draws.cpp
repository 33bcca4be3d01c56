#include "optimizer/binder/draws.hpp"

#include <algorithm>
#include <utility>

#include "optimizer/binder/nodes.hpp"
#include "optimizer/plan_edits.hpp"
#include "optimizer/plan_programs.hpp"

namespace codims::binder {
namespace {

[[noreturn]] void refuse_second_draw(SourceRange range) {
  fail(range, "this is computed more than once here, and would be a new random value each time",
       "select it in a subquery, and use that subquery's column");
}

Plan drawn_once(Plan rows, std::int64_t draw) {
  Plan node = over(Plan::Kind::table, std::move(rows));
  node.call = {"once", {{"draw", draw}}};
  return node;
}

}  // namespace

bool Draws::depends_on_chance(const Plan& rows) const {
  if (rows.call.program == "once") return false;
  return !all_deterministic(programs_of(rows, registry_)) ||
         std::any_of(rows.inputs.begin(), rows.inputs.end(),
                     [this](const Plan& input) { return depends_on_chance(input); });
}

Plan Draws::keep(Plan rows, bool is_costly) {
  // A draw lasts as long as the statement, and a loop's rows only for a round.
  const bool can_keep = !rows.reads_loop_input();
  const bool must_keep = depends_on_chance(rows);
  if (must_keep && !can_keep) refuse_second_draw(rows.range);
  if (!must_keep && !(is_costly && can_keep)) return rows;
  return drawn_once(std::move(rows), ++last_draw_);
}

Plan Draws::use(const ast::NamedQuery& definition, Plan rows) {
  Uses& uses = uses_[&definition];
  if (++uses.count == 2 && uses.draw == 0 && depends_on_chance(rows)) {
    uses.draw = ++last_draw_;
    missed_a_use_ = true;
  }
  if (uses.draw == 0) return rows;
  return drawn_once(std::move(rows), uses.draw);
}

bool Draws::start_again() {
  for (auto& [definition, uses] : uses_) uses.count = 0;
  return std::exchange(missed_a_use_, false);
}

void require_repeatable(const Expr& expression, const Registry& registry) {
  if (!is_deterministic(expression, registry)) refuse_second_draw(expression.range);
}

}  // namespace codims::binder
