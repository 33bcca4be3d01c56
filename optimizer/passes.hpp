#pragma once

#include <codims/program.hpp>

#include "optimizer/cost_model.hpp"

// The optimizer's passes, in the order in which they run. Each is in the file of its name.
namespace codims {

// Computes once what reads no column.
void fold_constants(Plan& plan, Runtime& runtime);

// Moves each condition as near to the sources as it can go, and makes nested joins into one.
void push_conditions(Plan& plan, Planner& planner, const CostModel& costs);

// Lets a LIMIT drop rows before costly programs see them, and tells a sort how many are wanted.
void push_limits(Plan& plan, const CostModel& costs);

// Estimates the rows of every node, and gives each join its streaming input and its steps.
void order_joins(Plan& plan, CostModel& costs, bool keep_written_order);

// Drops the columns that nothing reads. The root keeps its own.
void prune_columns(Plan& plan, const Registry& registry);

}  // namespace codims
