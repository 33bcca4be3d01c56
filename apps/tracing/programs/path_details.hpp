#pragma once

#include <codims/program.hpp>

#include "apps/tracing/kernel/advance.hpp"

// The columns of a trace node that follow its status: `patch` if the flow names parts of its
// boundary, and then each field of the option "sample".
namespace codims::tracing {

void add_detail_columns(Plan& node, const Dataset& dataset, Planner& planner);

// Of the rows to sample.
struct SamplePlaces {
  Buffer<CellSite> sites;
  Buffer<double> times;
  std::vector<Vec3> last_points = {};  // one for each site that has no cell
};

class PathDetails {
 public:
  PathDetails(const Options& options, Runtime& runtime);

  std::size_t size() const { return patch_columns_ + samples_; }
  bool is_patch(std::size_t detail) const { return detail < patch_columns_; }

  // For each particle, the patch through which it left, or NULL.
  Column patches(std::span<const Particle> particles) const;

  // NULL where a point is outside the flow, or the value is not finite.
  Column sample(std::size_t detail, const SamplePlaces& places) const;

 private:
  const Options& options_;
  Runtime& runtime_;
  std::size_t patch_columns_;
  std::size_t samples_;
};

}  // namespace codims::tracing
