#pragma once

#include "operators/context.hpp"

// An aggregate node in two halves, which may run in different processes. Between them, a row is a
// group that has seen some of the input: its keys, and then the states of its aggregates.
namespace codims {

std::vector<Type> partial_group_types(const Plan& plan, const Context& context);

Prepared prepare_partial_aggregate(const Plan& plan, const Context& context);
Prepared prepare_final_aggregate(const Plan& plan, const Context& context, Prepared partial_groups);

}  // namespace codims
