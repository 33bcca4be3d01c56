#pragma once

#include <codims/plan.hpp>

namespace codims::functions {

// Whether the call is an IN whose list is hashed when its kernel is created. That kernel reads only
// its first argument, so the engine need not make a column of each item.
bool has_hashed_list(const Expr& call);

}  // namespace codims::functions
