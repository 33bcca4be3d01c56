#include <algorithm>
#include <cmath>

#include "scheduler/g2n.hpp"
#include "scheduler/job_state.hpp"

namespace codims::scheduling {
namespace {

// A node a little slower than the plan allows still gets its task: estimates are not that exact.
constexpr double horizon_slack = 1.05;

// However small a task is, it may take this much of a typical one without its node being slow.
constexpr double overhead_share = 0.1;

Seconds expected_duration(const JobState& job, const Node& node, const Instance& instance) {
  return instance.move_cost + instance.cost * job.speeds.unit_time(node.id);
}

// What is overdue is expected to stay away as long again. Where predictions are poor, the tasks
// still running are the ones that they underrate, so no task is taken to be nearly done.
Seconds time_left(const JobState& job, Seconds expected, Seconds elapsed) {
  const double doubt = std::min(2 * job.speeds.spread(), 1.0);
  return std::max(std::abs(expected - elapsed), doubt * std::max(expected, elapsed));
}

// On a large grid, only the latest few can be asked before the next review.
void rank_donors(JobState& job) {
  std::vector<std::pair<Seconds, NodeId>> donors;
  for (const Node& node : job.nodes) {
    if (!node.preferred.empty()) donors.emplace_back(node.drained_at(), node.id);
  }
  const auto kept = donors.begin() + std::min(std::ssize(donors), 64 + std::ssize(donors) / 16);
  std::nth_element(donors.begin(), kept, donors.end(), std::greater<>());
  job.donors = {donors.begin(), kept};
}

}  // namespace

Seconds Node::move_cost(const Task& task) const {
  return task.spec.preferred && task.spec.preferred != id ? task.spec.move_cost : 0;
}

Seconds Node::end_if_last(const Task& task) const {
  const bool counted = !task.home || task.home == id;
  return std::max(end_if_next(task), drained_at() + (counted ? 0 : duration(task) / spec.threads));
}

Seconds Node::book(Seconds duration) {
  std::pop_heap(thread_ends.begin(), thread_ends.end(), std::greater<>());
  const Seconds end = thread_ends.back() += duration;
  std::push_heap(thread_ends.begin(), thread_ends.end(), std::greater<>());
  thread_ends_sum += duration;
  return end;
}

void forecast(const JobState& job, Node& node) {
  const Seconds available = node.state == Node::State::starting
                                ? job.now + std::abs(node.available_at - job.now)
                                : std::max(job.now, node.available_at);
  node.thread_ends.assign(node.spec.threads, available);
  node.thread_ends_sum = available * node.spec.threads;
  node.unit_time = job.speeds.unit_time(node.id);

  // One overdue instance may be a large task. Only all of them together show a slow node.
  Seconds least_overrun = never;
  const std::size_t running = std::min<std::size_t>(node.instances.size(), node.spec.threads);
  for (std::size_t i = 0; i < running; ++i) {
    Instance& instance = node.instances[i];
    const Seconds expected = expected_duration(job, node, instance);
    const Seconds elapsed = job.now - instance.began;
    instance.expected_end = node.book(time_left(job, expected, elapsed));
    const Seconds overhead = overhead_share * job.speeds.typical_task();
    least_overrun = std::min(least_overrun, elapsed / std::max(expected, overhead));
  }
  if (running > 0) node.unit_time *= std::max(least_overrun, 1.0);
  for (std::size_t i = running; i < node.instances.size(); ++i) {
    Instance& instance = node.instances[i];
    instance.expected_end = node.book(instance.move_cost + instance.cost * node.unit_time);
  }
}

void record_time(JobState& job, const Node& node, const Instance& instance, Seconds seconds) {
  if (instance.cost == least_cost) return;
  const double moving = instance.move_cost / expected_duration(job, node, instance);
  job.speeds.record(node.id, seconds * (1 - moving), instance.cost);
}

void record_abort(JobState& job, const Node& node, const Instance& instance) {
  const Seconds expected = expected_duration(job, node, instance);
  const Seconds elapsed = job.now - instance.began;
  if (elapsed > expected) {
    record_time(job, node, instance, elapsed + time_left(job, expected, elapsed));
  }
}

// To G²N each thread is a node, whose start-up lasts until it is free.
void plan_shares(JobState& job) {
  if (job.waiting_free == 0) return;
  rank_donors(job);

  job.mean_free_cost = std::max(job.waiting_free_cost / job.waiting_free, least_cost);
  std::vector<NodeCost> threads;
  for (const Node& node : job.nodes) {
    if (node.state == Node::State::lost) continue;
    for (const Seconds end : node.thread_ends) {
      threads.push_back({job.mean_free_cost * node.unit_time, end - job.now});
    }
  }
  job.horizon = job.now + horizon_slack * grid_greedy_seconds(threads, job.waiting_free);
}

}  // namespace codims::scheduling
