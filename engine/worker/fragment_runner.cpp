#include "engine/worker/fragment_runner.hpp"

#include <utility>

#include "engine/jobs/packet.hpp"
#include "operators/aggregate.hpp"
#include "operators/selection.hpp"

namespace codims::jobs {
namespace {

// The client decodes and formats each packet as a task of its own.
constexpr std::size_t rows_per_packet = 8 * batch_rows;

// The rows of a packet, with typed columns even if there are none.
Batch rows_for(const Plan& node, const Bytes& packet, const Registry& registry) {
  const std::vector<Batch> batches = decode_packet(packet.view, registry);
  return batches.empty() ? batch_of(node.schema(), {}) : concatenate_alike(batches);
}

}  // namespace

FragmentRunner::FragmentRunner(const Parcel& offer, Runtime& runtime, bool adaptive)
    : fragment_(offer.bulks.at(0).view, runtime.registry()),
      may_cut_(fragment_.is_deterministic(runtime.registry())),
      context_{.runtime = runtime, .profile = profile_, .adaptive = adaptive} {
  for (const Plan* broadcast : fragment_.broadcasts) {
    broadcasts_.push_back(
        rows_for(*broadcast, offer.bulks.at(broadcasts_.size() + 1), runtime.registry()));
  }
  context_.replace = [this](const Plan& node, const Context&) { return replacement(node); };
  if (fragment_.feed == Fragment::Feed::legs) {
    leg_.loop = fragment_.driver;
    context_.leg = &leg_;
  } else if (fragment_.feed == Fragment::Feed::scan) {
    source_.emplace(prepare_table(*fragment_.driver, context_));
  }
  open_ = fragment_.finish == Fragment::Finish::groups
              ? prepare_partial_aggregate(*fragment_.top, context_)
              : prepare(*fragment_.top, context_);
}

Prepared FragmentRunner::replacement(const Plan& node) {
  if (&node == fragment_.fed_rows()) {
    // A stepper that goes on with a cohort takes its state from the leg, and no input.
    return [this, is_stepper = fragment_.driver->kind == Plan::Kind::table] {
      return split_rows(is_stepper && leg_.first_wave > 0 ? Batch() : leg_.rows);
    };
  }
  if (&node == fragment_.driver && source_) {
    return [this] {
      SplitPtr tasks = source_->take(order_.wave, order_.first, order_.count);
      if (!order_.sketches) return tasks;
      return observe_scan(std::move(tasks), {order_.sketched_columns,
                                             [this](const ScanSketch& seen) { sketch_ = seen; }});
    };
  }
  for (std::size_t i = 0; i < broadcasts_.size(); ++i) {
    if (&node == fragment_.broadcasts[i]) return [this, i] { return split_rows(broadcasts_[i]); };
  }
  return {};
}

FragmentRunner::Run FragmentRunner::start(const TaskOrder& order,
                                          const std::function<Bytes()>& rows) {
  order_ = order;
  sketch_.reset();
  leg_ = {.loop = leg_.loop};
  if (const Plan* fed = fragment_.fed_rows()) {
    leg_.rows = rows_for(*fed, rows(), context_.runtime.registry());
  }
  if (fragment_.feed == Fragment::Feed::legs) {
    leg_.first_wave = static_cast<std::int64_t>(order.first);
    leg_.most_waves = static_cast<std::int64_t>(order.count);
    leg_.ends_with_rows = order.ends_with_rows;
  }
  Run run{order.number, Merge(open_(), Merge::Start::at_once)};
  while (run.rows_taken < order.skip_rows) {
    const std::size_t wanted = std::min(order.skip_rows - run.rows_taken, rows_per_packet);
    const std::vector<Batch> skipped = run.rows.next_rows(wanted);
    if (skipped.empty()) break;
    for (const Batch& batch : skipped) run.rows_taken += batch.rows;
  }
  run.next = run.rows.next_rows(rows_per_packet);
  return run;
}

TaskReport FragmentRunner::run(const TaskOrder& order, const std::function<Bytes()>& rows,
                               const Send& send) {
  if (cut_run_ && (cut_run_->number != order.number || cut_run_->rows_taken != order.skip_rows)) {
    cut_run_.reset();
  }
  Run run = cut_run_ ? *std::exchange(cut_run_, std::nullopt) : start(order, rows);
  TaskReport report;
  for (std::size_t bytes = 0; !run.next.empty() && !(may_cut_ && bytes >= most_task_bytes);) {
    for (const Batch& batch : run.next) report.rows += batch.rows;
    std::string packet = encode_packet(std::exchange(run.next, {}));
    bytes += packet.size();
    send(std::move(packet), false);
    run.next = run.rows.next_rows(rows_per_packet);
  }
  // A run that was cancelled may hold that error for later, so it must not be kept.
  context_.runtime.check_cancelled();
  report.cut = !run.next.empty();
  for (std::atomic<std::int64_t>* counter : counters_of(fragment_, profile_)) {
    report.counters.push_back(counter->exchange(0));
  }
  if (report.cut) {
    run.rows_taken += report.rows;
    cut_run_.emplace(std::move(run));
    return report;
  }
  report.sketch = sketch_;
  report.waves = leg_.waves;
  report.gave_rows = leg_.gave_rows;
  report.rows_left = leg_.left.rows;
  if (!leg_.left.empty()) send(encode_packet({&leg_.left, 1}), true);
  return report;
}

}  // namespace codims::jobs
