#pragma once

#include <codims/registry.hpp>
#include <map>

#include "parser/ast.hpp"

namespace codims::binder {

// A plan is a tree, so rows that a statement reads in two places are computed twice. Those that
// depend on chance go through the table program `once`, which gives both places the same draw.
class Draws {
 public:
  explicit Draws(const Registry& registry) : registry_(registry) {}

  // For rows that are about to be copied. They may also be kept to save the work.
  Plan keep(Plan rows, bool is_costly = false);

  // For each use of a query of WITH. One that is used only once streams, and may have no end.
  Plan use(const ast::NamedQuery& definition, Plan rows);

  // True if a second use has shown that a first one, which is bound already, must be kept too.
  // The statement must then be bound again.
  bool start_again();

 private:
  struct Uses {
    std::size_t count = 0;
    std::int64_t draw = 0;  // none
  };

  bool depends_on_chance(const Plan& rows) const;

  const Registry& registry_;
  std::map<const ast::NamedQuery*, Uses> uses_;
  std::int64_t last_draw_ = 0;
  bool missed_a_use_ = false;
};

// An expression cannot be kept in that way, so this throws if it depends on chance.
void require_repeatable(const Expr& expression, const Registry& registry);

}  // namespace codims::binder
