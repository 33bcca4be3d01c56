#include "engine/remote/feed.hpp"

#include <algorithm>
#include <cmath>
#include <codims/gauge.hpp>
#include <codims/program_errors.hpp>
#include <numeric>

#include "engine/jobs/packet.hpp"
#include "engine/remote/engine_manager.hpp"
#include "operators/group_table.hpp"
#include "operators/merge.hpp"
#include "operators/selection.hpp"

namespace codims::jobs {
namespace {

constexpr double shortest_task_seconds = 0.05;
constexpr double longest_task_seconds = 30;
// Tasks grow with the job's age, so their number grows far slower than its work does.
constexpr double tasks_in_a_lifetime = 50;
constexpr double fastest_growth = 8;

constexpr double usual_task_bytes = 8 << 20;
constexpr double usual_task_rows = 1 << 17;  // about as many
constexpr double grouped_task_rows = 1 << 22;
constexpr double most_input_rows = 1 << 17;

constexpr double fewest_chain_rows = 16;
// A leg's state goes to the client and back, which must take only a small part of its time.
constexpr double state_bytes_per_second = 4e6;

// Rows that go through a loop together share a node's caches, so chains should be few. But if one
// of n nodes fails, another has to run its chain after its own, which makes the job longer than
// the lost capacity does by about (1 - 2/n) of a chain. That is held to a quarter of the job.
std::size_t chains_per_node(std::size_t nodes) {
  return nodes <= 2 ? 1 : (4 * (nodes - 2) + nodes - 1) / nodes;
}

bool gives_rows(const Fragment& fragment) { return fragment.finish == Fragment::Finish::rows; }

// At least one, unless `most` is zero, as for a loop that is to run no times.
std::uint64_t whole_count(double count, double most) {
  return static_cast<std::uint64_t>(std::min(std::max(count, 1.0), most));
}

// Whether the same depots hold all of both, so that one task can read both where they are.
bool held_together(const std::optional<StoredReads>& a, const std::optional<StoredReads>& b) {
  if (!a || !b) return !a && !b;
  const auto holders = [](const StoredReads& reads) {
    std::set<PublicKey> keys;
    for (const StoredBlock& block : reads.blocks) {
      for (const NodeAddress& replica : block.replicas) keys.insert(replica.key);
    }
    return keys;
  };
  return holders(*a) == holders(*b);
}

// Opens the source here too, to count its tasks. It runs none of them.
class ScanFeed final : public Feed {
 public:
  ScanFeed(const Fragment& fragment, Runtime& runtime)
      : fragment_(fragment), program_(runtime.registry().table(fragment.driver->call)) {
    source_ = in_program([&] { return program_.open(*fragment.driver, {}, runtime); });
  }

  std::vector<PlacedWork> more(const Pace& pace, bool /*idle*/) override {
    const std::uint64_t wanted = whole_count(pace.units_per_task(1, gives_rows(fragment_)), 1e6);
    while (!ended_) {
      Work work{{.wave = waves_ - 1, .first = next_task_}, 0};
      while (work.order.count < wanted && look_ahead() &&
             (work.order.count == 0 || held_together(work.reads, next_reads_))) {
        add_next(work);
      }
      if (work.order.count > 0) return {{{work.order.wave, 0, work.order.first}, std::move(work)}};
      in_wave_ = in_program([&] { return source_->next_wave(); });
      ended_ = !in_wave_;
      ++waves_;
      next_task_ = 0;
    }
    return {};
  }

 private:
  template <class Action>
  std::invoke_result_t<Action> in_program(Action action) {
    return run_program(program_, fragment_.driver->range, action);
  }

  // False at the end of the wave.
  bool look_ahead() {
    if (has_next_ || !in_wave_) return has_next_;
    const OperatorPtr task = in_program([&] { return source_->next_task(); });
    has_next_ = in_wave_ = task != nullptr;
    const auto* stored = dynamic_cast<const StoredTask*>(task.get());
    next_reads_ = stored != nullptr ? std::optional(stored->stored_reads()) : std::nullopt;
    if (next_reads_ && next_reads_->blocks.empty()) next_reads_.reset();
    return has_next_;
  }

  void add_next(Work& work) {
    has_next_ = false;
    ++next_task_;
    ++work.order.count;
    work.cost += next_reads_ && next_reads_->cost > 0 ? next_reads_->cost : 1;
    if (work.reads) {
      std::vector<StoredBlock>& blocks = work.reads->blocks;
      blocks.insert(blocks.end(), next_reads_->blocks.begin(), next_reads_->blocks.end());
    } else {
      work.reads = std::move(next_reads_);
    }
  }

  const Fragment& fragment_;
  const TableProgram& program_;
  SplitPtr source_;
  std::uint64_t waves_ = 0;
  std::uint64_t next_task_ = 0;
  std::optional<StoredReads> next_reads_;
  bool has_next_ = false;
  bool in_wave_ = false;
  bool ended_ = false;
};

class RowsFeed final : public Feed {
 public:
  RowsFeed(const Fragment& fragment, SplitPtr rows, double estimate)
      : gives_rows_(gives_rows(fragment)),
        rows_(std::move(rows)),
        guess_(std::min<double>(shortest_task_seconds / estimate * fragment.driver->estimated_rows,
                                fewest_chain_rows)) {}

  std::vector<PlacedWork> more(const Pace& pace, bool /*idle*/) override {
    const std::vector<Batch> batches =
        rows_.next_rows(whole_count(pace.units_per_task(guess_, gives_rows_), most_input_rows));
    if (batches.empty()) return {};
    double count = 0;
    for (const Batch& batch : batches) count += static_cast<double>(batch.rows);
    Work work{.cost = count, .rows = Bytes::from(encode_packet(batches))};
    return {PlacedWork{{0, 0, tasks_++}, std::move(work)}};
  }

 private:
  bool gives_rows_;
  Merge rows_;
  double guess_;
  std::uint64_t tasks_ = 0;
};

// Cuts each cohort of a loop's input into chains. A chain's legs follow one another, on one node
// unless another is better, and each leaves the state that the next starts from.
class LegsFeed final : public Feed {
 public:
  LegsFeed(const Fragment& fragment, SplitPtr rows, Runtime& runtime, std::vector<double> speeds)
      : fragment_(fragment),
        loop_(*fragment.driver),
        runtime_(runtime),
        rows_(std::move(rows)),
        speeds_(std::move(speeds)) {
    if (is_stepper()) {
      const TableProgram& program = runtime.registry().table(loop_.call);
      stepper_ = run_program(program, loop_.range, [&] { return program.stepper(loop_, runtime); });
      cohort_rows_ = run_program(program, loop_.range, [&] { return stepper_->cohort_rows(); });
    }
  }

  std::vector<PlacedWork> more(const Pace& pace, bool idle) override {
    if (!idle) return {};
    Batch cohort = concatenate_alike(rows_.next_rows(cohort_rows_));
    if (cohort.empty()) return {};
    const Buffer<Row> groups = gather_keys(cohort);
    std::vector<PlacedWork> chains;
    cohort_size_ = static_cast<double>(cohort.rows);
    rows_to_go_.clear();
    for (std::size_t begin = 0, end = 0; begin < cohort.rows; begin = end) {
      const std::size_t node = chains.size() % speeds_.size();
      end = std::min(begin + chain_rows(cohort.rows, speeds_[node]), cohort.rows);
      while (end < groups.size() && groups[end] == groups[end - 1]) ++end;
      const Batch rows = cohort.slice(begin, end - begin);
      chains.push_back({{cohorts_, 0, chains.size()},
                        leg(Bytes::from(encode_packet({&rows, 1})), rows.rows, 0, pace)});
      chains.back().work.last_member = node;
      rows_to_go_.push_back(static_cast<double>(rows.rows));
    }
    ++cohorts_;
    return chains;
  }

  PlacedWork next_leg(const PlacedWork& done, const TaskResult& result, const Pace& pace) override {
    // A leg with no rows keeps its place, so the order does not depend on the legs' lengths.
    Position position = done.position;
    ++(result.report.gave_rows ? position.generation : position.piece);
    return {position, leg(result.state, result.report.rows_left,
                          done.work.order.first + result.report.waves, pace)};
  }

  void note_done(const PlacedWork& done, const TaskResult& result) override {
    rows_to_go_[done.position.task] = rows_to_go(done.work.order, result);
    const double left = std::accumulate(rows_to_go_.begin(), rows_to_go_.end(), 0.0);
    runtime_.report_progress(std::clamp(1 - left / cohort_size_, 0.0, 1.0));
  }

  bool takes_turns() const override { return true; }

 private:
  double rows_to_go(const TaskOrder& order, const TaskResult& result) const {
    const auto rows = static_cast<double>(result.report.rows_left);
    if (!is_stepper()) {
      const auto waves = static_cast<double>(order.first + result.report.waves);
      return rows * (1 - waves / std::max(static_cast<double>(loop_.count), 1.0));
    }
    const auto* gauge = dynamic_cast<const Gauge*>(stepper_.get());
    if (gauge == nullptr || rows == 0) return rows;
    double sum = 0;
    for (const Batch& state : decode_packet(result.state.view, runtime_.registry())) {
      const auto is_whole = [&](const Column& column) { return column.size() == state.rows; };
      if (!std::all_of(state.columns.begin(), state.columns.end(), is_whole)) return rows;
      sum += gauge->rows_to_go(state);
    }
    return sum;
  }

  bool is_stepper() const { return loop_.kind == Plan::Kind::table; }

  // Brings together the rows with one key, and numbers their groups.
  Buffer<Row> gather_keys(Batch& cohort) const {
    if (!fragment_.loop_key) return {};
    const Column& key = cohort[*fragment_.loop_key];
    Buffer<Row> groups = GroupTable({key.type()}).add({{key}, cohort.rows});
    std::vector<Row> order(cohort.rows);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](Row a, Row b) { return groups[a] < groups[b]; });
    std::sort(groups.begin(), groups.end());
    cohort = cohort.take(order);
    return groups;
  }

  std::size_t chain_rows(std::size_t cohort, double share) const {
    const double own = static_cast<double>(cohort) * share;
    double rows = std::ceil(
        own / std::max<double>(chains_per_node(speeds_.size()), std::ceil(own / most_input_rows)));
    if (is_stepper()) {
      // One wave may give all of a row's steps.
      const double each = loop_.estimated_rows / std::max(loop_.inputs[0].estimated_rows, 1.0);
      rows = std::min(rows, (gives_rows(fragment_) ? usual_task_rows : grouped_task_rows) / each);
    }
    return whole_count(std::max(rows, fewest_chain_rows), most_input_rows);
  }

  Work leg(Bytes state, std::size_t rows, std::uint64_t waves_done, const Pace& pace) const {
    const auto count = static_cast<double>(rows);
    const double least_seconds = static_cast<double>(state.size()) / state_bytes_per_second;
    double waves = pace.units_per_task(count, false, least_seconds) / count;
    // Where a loop's legs end shows in the order of its rows, so time has no say in it.
    if (!is_stepper() && gives_rows(fragment_)) waves = usual_task_rows / count;
    const TaskOrder order{
        .first = waves_done,
        .count =
            whole_count(waves, is_stepper() ? 1e9 : static_cast<double>(loop_.count - waves_done)),
        .ends_with_rows = is_stepper() && gives_rows(fragment_)};
    return {order, count * static_cast<double>(order.count), std::move(state)};
  }

  const Fragment& fragment_;
  const Plan& loop_;
  Runtime& runtime_;
  Merge rows_;
  std::vector<double> speeds_;  // of the nodes, as shares of their sum
  std::size_t cohort_rows_ = SIZE_MAX;
  std::uint64_t cohorts_ = 0;
  std::unique_ptr<Stepper> stepper_;
  double cohort_size_ = 0;
  std::vector<double> rows_to_go_;  // of each of the cohort's chains
};

}  // namespace

void Pace::learn(double units, const TaskResult& result) {
  const auto blend = [first = largest_units_ == 0](double& mean, double sample) {
    mean = first ? sample : (mean + sample) / 2;
  };
  if (largest_units_ == 0) started_at_ = now_seconds();
  blend(seconds_per_unit_, std::max(result.report.seconds, 1e-6) / units);
  blend(bytes_per_unit_, static_cast<double>(result.bytes) / units);
  blend(bytes_per_task_, static_cast<double>(result.bytes));
  largest_units_ = std::max(largest_units_, units);
}

double Pace::units_per_task(double guess, bool gives_rows, double least_seconds) const {
  if (largest_units_ == 0) return guess;
  const double seconds = std::clamp((now_seconds() - started_at_) / tasks_in_a_lifetime,
                                    shortest_task_seconds, longest_task_seconds);
  const double units = std::min(std::max(seconds, least_seconds) / seconds_per_unit_,
                                fastest_growth * largest_units_);
  return gives_rows ? std::min(units, usual_task_bytes / bytes_per_unit_) : units;
}

PlacedWork Feed::next_leg(const PlacedWork& /*done*/, const TaskResult& /*result*/,
                          const Pace& /*pace*/) {
  WireReader::refuse("holds the state of a loop where there is none");
}

std::unique_ptr<Feed> make_feed(const Fragment& fragment, SplitPtr fed_rows, Runtime& runtime,
                                const Forecast& forecast) {
  switch (fragment.feed) {
    case Fragment::Feed::scan: return std::make_unique<ScanFeed>(fragment, runtime);
    case Fragment::Feed::rows:
      return std::make_unique<RowsFeed>(fragment, std::move(fed_rows), forecast.estimate());
    default:
      return std::make_unique<LegsFeed>(fragment, std::move(fed_rows), runtime, forecast.speeds());
  }
}

}  // namespace codims::jobs
