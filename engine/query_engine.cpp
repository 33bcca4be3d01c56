#include "engine/query_engine.hpp"

#include <tbb/collaborative_call_once.h>

#include <codims/memory.hpp>
#include <codims/warm.hpp>

#include "engine/sharing/depots.hpp"
#include "operators/evaluator.hpp"
#include "operators/merge.hpp"
#include "optimizer/optimize.hpp"

namespace codims {
namespace {

constexpr std::int64_t memory_check_period_ns = 5'000'000;

}  // namespace

// Threads that wait for the object help with the parallel loops that build it.
struct QueryEngine::SharedObject {
  tbb::collaborative_once_flag once;
  std::shared_ptr<void> object;
};

QueryEngine::QueryEngine(const Registry& registry, Client& client,
                         const std::atomic<bool>& cancelled, std::string grid_path)
    : registry_(registry),
      client_(client),
      cancelled_(cancelled),
      grid_path_(std::move(grid_path)) {}

QueryEngine::~QueryEngine() = default;

void QueryEngine::run(const Plan& plan, Writer& writer) {
  const Prepared open = prepare(plan, context_);
  drain(*open(), [&](const Batch& rows) { return writer.prepare(rows); });
  check_cancelled();
}

std::size_t QueryEngine::memory_limit() const { return codims::memory_limit(); }

void QueryEngine::check_cancelled() const {
  if (cancelled_) throw Error(ErrorKind::cancelled, "the query was cancelled");
  if (const std::int64_t now = now_ns(); now >= next_memory_check_ns_) {
    next_memory_check_ns_ = now + memory_check_period_ns;
    check_memory();
  }
}

void QueryEngine::warn(const std::string& message) {
  const std::lock_guard lock(mutex_);
  if (warnings_.insert(message).second) client_.warn(message);
}

void QueryEngine::report_progress(double fraction) {
  const std::lock_guard lock(mutex_);
  client_.show_progress(fraction);
}

Batch QueryEngine::collect(Split& split, const Schema& schema) {
  return codims::collect(split, schema);
}

Batch QueryEngine::evaluate(Plan plan, Planner& planner) {
  optimize(plan, planner, {});
  Profile unreported;
  const Context context{*this, unreported};
  const Prepared open = prepare(plan, context);
  return collect(*open(), plan.schema());
}

Evaluator QueryEngine::compile(const Expr& expression, std::span<const PlanColumn> layout) {
  return codims::compile(expression, layout, context_);
}

BlockStore& QueryEngine::block_store() {
  return *shared<DepotClient>("depot client", [&] {
    return std::make_shared<DepotClient>(
        sharing::client_options(*this, reader_identity(), sharing::grid_addresses(grid_path_)));
  });
}

std::shared_ptr<const Dataset> QueryEngine::read_dataset(const std::string& path) {
  WarmPlace* const place = WarmPlace::of(*this);
  Runtime* const warm = place == nullptr ? nullptr : place->claimed(path);
  std::shared_ptr<const Dataset> dataset =
      warm == nullptr ? Runtime::read_dataset(path) : warm->open_dataset(path);
  const std::lock_guard lock(mutex_);
  datasets_.insert(path);
  return dataset;
}

std::set<std::string> QueryEngine::opened_datasets() {
  const std::lock_guard lock(mutex_);
  return datasets_;
}

void QueryEngine::forget_warnings() {
  const std::lock_guard lock(mutex_);
  warnings_.clear();
}

void QueryEngine::drop_shared_objects() { shared_.clear(); }

std::shared_ptr<void> QueryEngine::shared_object(
    const std::string& key, const std::function<std::shared_ptr<void>()>& make) {
  std::unique_lock lock(mutex_);
  std::unique_ptr<SharedObject>& slot = shared_[key];
  if (!slot) slot = std::make_unique<SharedObject>();
  SharedObject& shared = *slot;
  lock.unlock();
  tbb::collaborative_call_once(shared.once, [&] { shared.object = make(); });
  return shared.object;
}

}  // namespace codims
