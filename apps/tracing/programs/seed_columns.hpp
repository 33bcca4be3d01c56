#pragma once

#include <codims/program.hpp>

// Which columns of a user's table are a seed's id, time and position.
namespace codims::tracing {

struct SeedColumns {
  const PlanColumn* id = nullptr;
  const PlanColumn* time = nullptr;
  Expr point;
  std::vector<const PlanColumn*> others = {};
  bool id_is_a_guess = false;  // which holds only if the column counts the rows
};

SeedColumns find_seed_columns(const Plan& source, Planner& planner);

[[noreturn]] void refuse_unnamed_columns(const Plan& source, std::size_t count);

// For messages: the file that the seeds come from, if there is just one.
std::string source_of(const Plan& relation);

// Whether a column is the time of particles(...) whose source has none.
bool has_no_time(const Origin& origin);

}  // namespace codims::tracing
