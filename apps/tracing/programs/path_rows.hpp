#pragma once

#include <codims/plan.hpp>
#include <codims/runtime.hpp>

#include "apps/tracing/kernel/advance.hpp"
#include "apps/tracing/programs/path_details.hpp"

namespace codims::tracing {

// What one call of advance did with a task's particles.
struct Stretch {
  const Batch& state;  // before the call
  std::span<Particle> particles;
  std::span<const Vec3> trails;     // may be empty if only last rows are wanted
  std::span<const CellSite> sites;  // may be empty unless PathRows needs them
  const Course& course;
};

// Turns stretches into the rows of a trace node. A row is given only once the step after it has
// been tried, since until then it may turn out to be the last, which has the status.
class PathRows {
 public:
  PathRows(const Plan& node, Runtime& runtime);

  bool has_stop_conditions() const { return !conditions_.empty(); }
  bool needs_sites() const;

  // Stops each particle at the first of its rows that fails a condition. Only a particle's status
  // and the row that it stands for are valid after that.
  void apply_stop_conditions(const Stretch& stretch) const;

  Batch rows(const Stretch& stretch) const;

 private:
  struct Steps {
    std::int64_t first;
    std::int64_t count;
  };

  Batch build(const Stretch& stretch, std::span<const Steps> steps,
              const std::vector<bool>& needed) const;

  const Plan& node_;
  PathDetails details_;
  std::vector<Evaluator> conditions_;
  std::vector<bool> needed_;
  std::vector<bool> read_by_conditions_;
  std::int64_t from_step_;
  std::int64_t to_step_;
  bool only_ends_;
};

}  // namespace codims::tracing
