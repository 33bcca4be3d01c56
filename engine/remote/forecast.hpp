#pragma once

#include "engine/remote/engine_manager.hpp"
#include "metadata/history.hpp"
#include "scheduler/g2n.hpp"

namespace codims::jobs {

// What the catalog's history says that a fragment will take on each node, and so which to use.
class Forecast {
 public:
  // `work` names the kind of work, and `estimate` is the optimizer's, in seconds of one thread.
  Forecast(metadata::History& history, std::span<const Member> members, std::string work,
           double estimate, double input_bytes);

  // G²N's shares of the work, cut into equal parts, among the members that can be counted on.
  // Work that has gone on for longer than was foreseen is taken to be half done.
  scheduling::Allocation allocate(std::span<const Member> members, std::uint64_t parts,
                                  double node_seconds_spent = 0) const;

  // Of each member, as shares of their sum.
  std::vector<double> speeds() const;

  metadata::History& history() const { return history_; }
  double estimate() const { return estimate_; }
  double startup(std::size_t member) const { return nodes_[member].startup; }
  std::optional<double> seconds_per_unit(std::size_t member) const {
    return nodes_[member].per_unit;
  }

  // `units` is the cost of all of the fragment's tasks, if it ran to its end.
  void record(const Member& member, double seconds_per_unit, std::optional<double> units) const;

 private:
  struct NodeForecast {
    std::optional<double> per_unit;
    double slowness;  // real seconds for each that the optimizer estimates
    double startup;
  };

  metadata::History& history_;
  std::string work_;
  double estimate_;
  double mean_slowness_ = 1;
  std::vector<NodeForecast> nodes_;
};

// Notes how the nodes that shared one fragment compare, given each one's seconds for a unit of
// work.
void record_standings(metadata::History& history, const std::map<PublicKey, double>& unit_seconds);

// A node's speed over that of the nodes that it has worked beside; 1 unless it clearly differs.
double standing(metadata::History& history, const PublicKey& node);

}  // namespace codims::jobs
