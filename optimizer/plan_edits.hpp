#pragma once

#include <codims/plan.hpp>
#include <span>
#include <vector>

// Small questions and changes that several passes share.
namespace codims {

bool same_columns(std::span<const PlanColumn> a, std::span<const PlanColumn> b);

// True also of an expression that reads no column.
bool reads_only(const Expr& expression, const Plan& plan);

bool is_deterministic(const Expr& expression, const Registry& registry);

// The text of a table's first option, which for a reader of files is the path; or null.
const std::string* path_of(const Plan& table, const Registry& registry);

// Whether a project only passes on columns of its input.
bool only_passes_columns(const Plan& plan);

// Replaces each of the columns with the expression in the same place.
Expr substitute(Expr expression, std::span<const PlanColumn> columns, std::span<const Expr> with);

std::vector<Expr> references_to(std::span<const PlanColumn> columns);

// These put a new node on top of the plan.
void project_to(Plan& plan, std::vector<PlanColumn> columns);
void filter_by(Plan& plan, std::vector<Expr> conditions);  // unless there are no conditions

void replace_by_input(Plan& plan);

// For the kinds of node that pass on all columns of their inputs.
void inherit_columns(Plan& plan);

}  // namespace codims
