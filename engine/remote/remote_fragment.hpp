#pragma once

#include "engine/remote/dispatcher.hpp"
#include "engine/remote/grid_report.hpp"
#include "engine/remote/venue.hpp"

namespace codims::jobs {

// A fragment at its venue.
class RemoteFragment {
 public:
  RemoteFragment(Fragment fragment, Venue& venue, QueryEngine& engine, metadata::History& history,
                 const DistributionOptions& options);

  const Fragment& fragment() const { return fragment_; }
  const GridReport::Part& as_planned() const { return planned_; }

  // Gives the rows of the fragment's received node.
  Prepared prepare(const Context& context);

 private:
  Supplier::Offer offer(const std::vector<Prepared>& broadcasts, Runtime& runtime);

  Fragment fragment_;
  Venue& venue_;
  const DistributionOptions& options_;
  Deployment deployment_;
  GridReport::Part planned_;
  Supplier::Offer offer_;
};

}  // namespace codims::jobs
