#pragma once

#include <codims/runtime.hpp>
#include <functional>

#include "operators/profile.hpp"

namespace codims {

struct Leg;

// A plan node with its expressions compiled. A loop opens its body once for each round, and one
// split is dropped before the next is opened.
using Prepared = std::function<SplitPtr()>;

// What operators are made with. All that it refers to, and the plan, must outlive them.
struct Context {
  Runtime& runtime;
  Profile& profile;
  bool adaptive = true;              // whether eddies may depart from the planned order
  const Batch* loop_rows = nullptr;  // inside a loop's body: the rows of the current round

  // If set, may put something on top of each table node's split, to watch its rows go by.
  std::function<SplitPtr(const Plan& table, SplitPtr)> observe = {};

  // If set, may give a node's rows from elsewhere. It returns nothing for a node that runs here.
  std::function<Prepared(const Plan&, const Context&)> replace = {};
  Leg* leg = nullptr;  // if one of the plan's loops is to run only for a stretch
};

Prepared prepare(const Plan& plan, const Context& context);

// The same, but the node's own rows are not counted in the profile.
Prepared prepare_unmetered(const Plan& plan, const Context& context);

// Each is in the file of its name.
Prepared prepare_table(const Plan& plan, const Context& context);
Prepared prepare_values(const Plan& plan, const Context& context);
Prepared prepare_eddy(const Plan& plan, const Context& context);
Prepared prepare_left_join(const Plan& plan, const Context& context);
Prepared prepare_mark_join(const Plan& plan, const Context& context);
Prepared prepare_project(const Plan& plan, const Context& context);
Prepared prepare_aggregate(const Plan& plan, const Context& context);
Prepared prepare_sort(const Plan& plan, const Context& context);
Prepared prepare_limit(const Plan& plan, const Context& context);
Prepared prepare_union_all(const Plan& plan, const Context& context);
Prepared prepare_loop(const Plan& plan, const Context& context);

}  // namespace codims
