#include "engine/remote/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace codims::jobs {
namespace {

// For a node that has no history.
constexpr double usual_startup_seconds = 0.02;
constexpr double usual_bytes_per_second = 2e8;

// The client opens one node after another, so each further one starts this much later.
constexpr double opening_seconds = 0.002;

// A node that is this late, beyond twice its usual start-up, may never come.
constexpr double overdue_seconds = 0.2;

// Speeds that differ by less count as equal, or one run's noise would unbalance the next.
constexpr double noise = 1.5;

constexpr const char* against_peers = "any work, beside other nodes";

std::string against_estimate(const std::string& work) { return work + ", by estimate"; }

}  // namespace

Forecast::Forecast(metadata::History& history, std::span<const Member> members, std::string work,
                   double estimate, double input_bytes)
    : history_(history), work_(std::move(work)), estimate_(std::max(estimate, 1e-6)) {
  double known = 0;
  double sum = 0;
  for (const Member& member : members) {
    const std::string key = member.where.key.hex();
    const metadata::NodeSpeed speed = history.node_speed(key, work_);
    const std::optional<double> slowness =
        history.node_speed(key, against_estimate(work_)).seconds_per_unit;
    // A node that has done this work has the inputs in its cache.
    const double shipping =
        speed.seconds_per_unit
            ? 0
            : input_bytes / speed.bytes_per_second.value_or(usual_bytes_per_second);
    nodes_.push_back({speed.seconds_per_unit, slowness.value_or(0),
                      speed.startup_seconds.value_or(usual_startup_seconds) + shipping});
    known += slowness ? 1 : 0;
    sum += slowness.value_or(0);
  }
  if (known > 0) mean_slowness_ = sum / known;
  for (NodeForecast& node : nodes_) {
    if (node.slowness == 0) node.slowness = mean_slowness_;
  }
}

scheduling::Allocation Forecast::allocate(std::span<const Member> members, std::uint64_t parts,
                                          double node_seconds_spent) const {
  const double work = std::max(estimate_, node_seconds_spent / mean_slowness_);
  const double now = now_seconds();
  std::vector<std::size_t> candidates;
  for (std::size_t i = 0; i < members.size(); ++i) {
    const Member& member = members[i];
    const bool overdue = member.state == Member::State::opening &&
                         now > member.opened_at + 2 * startup(i) + overdue_seconds;
    if (member.state == Member::State::lost || overdue) continue;
    candidates.push_back(i);
  }
  std::stable_sort(candidates.begin(), candidates.end(), [&](std::size_t a, std::size_t b) {
    return nodes_[a].slowness < nodes_[b].slowness;
  });
  std::vector<scheduling::NodeCost> costs;
  double opened = 0;
  for (const std::size_t i : candidates) {
    const bool unused = members[i].state == Member::State::unused;
    costs.push_back({work * nodes_[i].slowness / static_cast<double>(parts),
                     unused ? startup(i) + opening_seconds * opened++ : 0});
  }
  scheduling::Allocation all{std::vector<std::uint64_t>(members.size())};
  if (candidates.empty()) return all;
  const scheduling::Allocation chosen = scheduling::grid_greedy(costs, parts);
  for (std::size_t i = 0; i < candidates.size(); ++i) all.shares[candidates[i]] = chosen.shares[i];
  all.seconds = chosen.seconds;
  return all;
}

std::vector<double> Forecast::speeds() const {
  double least = mean_slowness_;
  for (const NodeForecast& node : nodes_) least = std::min(least, node.slowness);
  std::vector<double> speeds;
  speeds.reserve(nodes_.size());
  for (const NodeForecast& node : nodes_)
    speeds.push_back(node.slowness < noise * least ? 1 : least / node.slowness);
  const double sum = std::accumulate(speeds.begin(), speeds.end(), 0.0);
  for (double& speed : speeds) speed /= sum;
  return speeds;
}

void Forecast::record(const Member& member, double seconds_per_unit,
                      std::optional<double> units) const {
  const std::string key = member.where.key.hex();
  metadata::NodeSpeed speed{seconds_per_unit, member.startup_seconds};
  // A few small pieces show only the latency.
  if (member.shipped_bytes >= piece_bytes) {
    speed.bytes_per_second = static_cast<double>(member.shipped_bytes) / member.shipping_seconds;
  }
  history_.record_node(key, work_, speed);
  if (units)
    history_.record_node(key, against_estimate(work_), {seconds_per_unit * *units / estimate_});
}

void record_standings(metadata::History& history, const std::map<PublicKey, double>& unit_seconds) {
  if (unit_seconds.size() < 2) return;
  double logarithms = 0;
  for (const auto& [node, seconds] : unit_seconds) logarithms += std::log(seconds);
  const double mean = std::exp(logarithms / static_cast<double>(unit_seconds.size()));
  for (const auto& [node, seconds] : unit_seconds) {
    history.record_node(node.hex(), against_peers, {seconds / mean});
  }
}

double standing(metadata::History& history, const PublicKey& node) {
  const double slowness =
      history.node_speed(node.hex(), against_peers).seconds_per_unit.value_or(1);
  return std::abs(std::log(slowness)) < std::log(noise) / 2 ? 1 : 1 / slowness;
}

}  // namespace codims::jobs
