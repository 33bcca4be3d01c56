#include "scheduler/speeds.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace codims::scheduling {
namespace {

constexpr double sample_weight = 0.3;
constexpr double pool_sample_weight = 0.1;
constexpr double variance_sample_weight = 0.05;
constexpr double distrusted_weight = 0.02;
constexpr double max_log_error = 1.5;
constexpr Seconds shortest_sample = 1e-7;

}  // namespace

void Speeds::GeometricMean::add(double value) {
  log_sum += std::log(value);
  ++count;
}

void Speeds::GeometricMean::replace(double old_value, double new_value) {
  log_sum += std::log(new_value / old_value);
}

double Speeds::GeometricMean::value_or(double fallback) const {
  return count > 0 ? std::exp(log_sum / count) : fallback;
}

void Speeds::add_node(std::optional<double> prior) {
  const bool usable = prior && *prior > 0 && std::isfinite(*prior);
  nodes_.push_back({.prior = usable ? *prior : 0});
  if (usable) priors_.add(*prior);
  update_guesses();
}

void Speeds::note_cost(double cost) {
  if (cost <= largest_cost_) return;
  largest_cost_ = cost;
  update_guesses();
}

void Speeds::record(NodeId node, Seconds seconds, double cost) {
  seconds = std::max(seconds, shortest_sample);
  typical_task_ = std::lerp(typical_task_.value_or(seconds), seconds, pool_sample_weight);
  Entry& entry = nodes_[node];
  if (measured(node)) {
    const double before = entry.unit_time;
    const double error =
        std::clamp(std::log(seconds / (cost * before)), -max_log_error, max_log_error);
    variance_ = std::lerp(variance_, error * error, variance_sample_weight);
    log_slowdown_ = std::lerp(log_slowdown_, error, pool_sample_weight);

    entry.seconds = std::lerp(entry.seconds, seconds, sample_weight);
    entry.cost = std::lerp(entry.cost, cost, sample_weight);
    entry.unit_time = entry.seconds / entry.cost;
    units_.replace(before, entry.unit_time);
    if (entry.prior > 0) measured_over_prior_.replace(before, entry.unit_time);
  } else {
    record_first(entry, seconds, cost);
  }
  update_guesses();
}

void Speeds::record_first(Entry& entry, Seconds seconds, double cost) {
  entry.unit_time = seconds / cost;
  if (entry.prior > 0) {
    // One task says about as much of a node as its history does.
    const double sample = entry.unit_time;
    measured_over_prior_.add(sample / entry.prior);
    entry.unit_time = std::sqrt(sample * entry.prior * measured_over_prior_.value_or(1));
    measured_over_prior_.replace(sample, entry.unit_time);
  }
  entry.cost = cost;
  entry.seconds = cost * entry.unit_time;
  units_.add(entry.unit_time);
}

void Speeds::distrust(NodeId node) {
  nodes_[node].seconds *= distrusted_weight;
  nodes_[node].cost *= distrusted_weight;
}

bool Speeds::contended() const { return log_slowdown_ > std::numbers::ln2; }

void Speeds::update_guesses() {
  calibration_ = measured_over_prior_.value_or(1);
  pool_unit_time_ = units_.value_or(priors_.value_or(largest_cost_ > 0 ? 1 / largest_cost_ : 1));
}

}  // namespace codims::scheduling
