#include "operators/profile.hpp"

#include <chrono>
#include <utility>

namespace codims {
namespace {

Tally* charge_next(Tally* next) {
  thread_local Tally* current = nullptr;
  thread_local std::int64_t since = 0;
  const std::int64_t now = now_ns();
  if (current != nullptr) current->ns += now - since;
  since = now;
  return std::exchange(current, next);
}

}  // namespace

std::int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

NodeProfile& Profile::node(const Plan& plan) {
  const std::lock_guard lock(mutex_);
  NodeProfile& node = nodes_[&plan];
  while (node.steps.size() < plan.steps.size()) node.steps.emplace_back();
  return node;
}

Tally& Profile::program(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return programs_[name];
}

NodeTimer::NodeTimer(Tally& node) : outer_(charge_next(&node)) {}

NodeTimer::~NodeTimer() { charge_next(outer_); }

}  // namespace codims
