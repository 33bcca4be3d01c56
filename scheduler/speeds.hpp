#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "scheduler/actions.hpp"

namespace codims::scheduling {

// What ranks the pool: the time that one thread of each node takes for a unit of cost.
class Speeds {
 public:
  void add_node(std::optional<double> prior);
  // With no history and no measurement, the costliest task is taken to last a second.
  void note_cost(double cost);

  void record(NodeId node, Seconds seconds, double cost);
  // The node's next measurement all but replaces those so far.
  void distrust(NodeId node);

  double unit_time(NodeId node) const {
    const Entry& entry = nodes_[node];
    if (entry.cost > 0) return entry.unit_time;
    return entry.prior > 0 ? entry.prior * calibration_ : pool_unit_time_;
  }
  bool measured(NodeId node) const { return nodes_[node].cost > 0; }
  // False while every figure is an assumption.
  bool informed() const { return units_.count + priors_.count > 0; }

  Seconds typical_task() const { return typical_task_.value_or(largest_cost_ * pool_unit_time_); }
  // The usual relative error of a prediction: near 0 on a quiet grid with good cost estimates.
  double spread() const { return std::sqrt(variance_); }
  // The last several tasks, wherever they ran, took over twice as long as predicted.
  bool contended() const;

 private:
  // Time and cost are averaged apart, so that a tiny task's overhead counts for little.
  struct Entry {
    double prior = 0;
    Seconds seconds = 0;
    double cost = 0;
    double unit_time = 0;
  };
  struct GeometricMean {
    double log_sum = 0;
    int count = 0;

    void add(double value);
    void replace(double old_value, double new_value);
    double value_or(double fallback) const;
  };

  void record_first(Entry& entry, Seconds seconds, double cost);
  void update_guesses();

  std::vector<Entry> nodes_;
  GeometricMean units_;
  GeometricMean priors_;
  // History may come from jobs with another unit of cost, so only its proportions are trusted.
  GeometricMean measured_over_prior_;
  double calibration_ = 1;
  double pool_unit_time_ = 1;
  double largest_cost_ = 0;
  std::optional<Seconds> typical_task_;
  double variance_ = 0.02;
  double log_slowdown_ = 0;
};

}  // namespace codims::scheduling
