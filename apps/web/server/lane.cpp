#include "apps/web/server/lane.hpp"

#include "apps/standard/standard_registry.hpp"

namespace codims::web {
namespace {

constexpr std::size_t most_warnings = 100;

std::atomic<std::uint64_t> queries_served = 0;

}  // namespace

Lane::Lane(const LaneOptions& options, TaskLog& tasks)
    : tasks_(tasks), control_(standard_registry(), *this, options.control) {
  for (const std::string& plugin : options.plugins) control_.load_plugin(plugin);
}

void Lane::serve(std::uint64_t number, Outcome& outcome, const std::function<void(Control&)>& job) {
  std::unique_lock lock(mutex_);
  make_way(number, lock);
  if (number < latest_ || running_) throw Error(ErrorKind::cancelled, "the query was cancelled");
  running_ = number;
  lock.unlock();

  outcome_ = &outcome;
  query_ = ++queries_served;
  // Each request is a run of its own, so that its text alone gives the same result elsewhere.
  Scope& scope = control_.scope();
  scope.views.clear();
  scope.settings.clear();
  scope.parameters = {};
  std::exception_ptr failure;
  try {
    job(control_);
  } catch (...) {
    failure = std::current_exception();
  }
  progress_ = -1;

  lock.lock();
  running_.reset();
  idle_.notify_all();
  if (failure) std::rethrow_exception(failure);
}

void Lane::cancel_before(std::uint64_t number) {
  std::unique_lock lock(mutex_);
  make_way(number, lock);
}

void Lane::make_way(std::uint64_t number, std::unique_lock<std::mutex>& lock) {
  latest_ = std::max(latest_, number);
  // A run that is just beginning forgets a cancellation, so it is repeated.
  while (running_ && *running_ < number) {
    control_.cancel();
    idle_.wait_for(lock, std::chrono::milliseconds(5));
  }
}

std::unique_ptr<Writer> Lane::open_result(const Schema& schema, Runtime& /*runtime*/) {
  return open_result_in(*outcome_, schema);
}

void Lane::show_plan(const std::string& text) { outcome_->results.push_back({{"plan", text}}); }

void Lane::show_note(const std::string& line) { outcome_->notes.push_back(line); }

void Lane::warn(const std::string& message) {
  if (outcome_->warnings.size() < most_warnings) outcome_->warnings.push_back(message);
}

}  // namespace codims::web
