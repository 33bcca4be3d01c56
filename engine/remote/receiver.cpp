#include "engine/remote/receiver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "engine/jobs/fragment_codec.hpp"
#include "engine/jobs/packet.hpp"

namespace codims::jobs {
namespace {

constexpr double most_bytes_ahead = 128 << 20;
constexpr std::size_t most_results_ahead = 4096;

// A worker tells a task that it has cut by its number, so numbers are never used twice.
std::atomic<std::uint64_t> tasks_numbered{0};

class PacketTask final : public Operator {
 public:
  PacketTask(Bytes packet, const Reception& reception)
      : packet_(std::move(packet)), reception_(reception) {}

  bool next(Batch& out) override {
    if (packet_.size() > 0) {
      batches_ =
          decode_packet(std::exchange(packet_, {}).view, reception_.context.runtime.registry());
    }
    if (taken_ == batches_.size()) return false;
    out = std::move(batches_[taken_++]);
    if (!fits_plan(out)) WireReader::refuse("has other columns than its plan");
    return true;
  }

 private:
  bool fits_plan(const Batch& rows) const {
    const Plan& top = *reception_.fragment.top;
    if (rows.columns.size() != reception_.types.size()) return false;
    for (std::size_t i = 0; i < rows.columns.size(); ++i) {
      if (top.kind == Plan::Kind::table && !top.columns[i].needed) continue;
      if (rows[i].size() != rows.rows || rows[i].type() != reception_.types[i]) return false;
    }
    return true;
  }

  Bytes packet_;
  const Reception& reception_;
  std::vector<Batch> batches_;
  std::size_t taken_ = 0;
};

class Receiver final : public Split {
 public:
  Receiver(Reception reception, std::unique_ptr<Feed> feed)
      : reception_(std::move(reception)),
        manager_(*reception_.deployment.manager),
        runtime_(reception_.context.runtime),
        counters_(counters_of(reception_.fragment, reception_.context.profile)),
        feed_(std::move(feed)),
        dispatcher_(std::make_shared<Dispatcher>(reception_.deployment)) {}

  ~Receiver() override { dispatcher_->close(ended_); }

  bool next_wave() override {
    while (in_wave_ && next_task()) {
    }
    top_up();
    ended_ = slots_.empty();
    if (ended_) {
      conclude();
    } else {
      wave_ = slots_.begin()->first.wave;
    }
    in_wave_ = !ended_;
    return in_wave_;
  }

  OperatorPtr next_task() override {
    for (bool wait = false; packets_.empty();) {
      for (TaskResult& result : dispatcher_->take_results(wait)) file(std::move(result));
      runtime_.check_cancelled();
      top_up();
      in_wave_ = in_wave_ && !slots_.empty() && slots_.begin()->first.wave == wave_;
      if (!in_wave_) return nullptr;
      wait = !slots_.begin()->second.result;
      if (!wait) use_first();
    }
    auto task = std::make_unique<PacketTask>(std::move(packets_.front()), reception_);
    packets_.pop_front();
    return task;
  }

 private:
  struct Slot {
    Work work;
    std::optional<TaskResult> result = {};
  };

  void conclude() {
    if (reception_.watch) reception_.watch->learned(sketch_);
    if (placed_any_) return;
    // Some errors come only as programs are made, and no node has made them.
    Context local = reception_.context;
    local.replace = {};
    prepare_unmetered(*reception_.fragment.top, local);
  }

  void place(PlacedWork placed) {
    placed_any_ = true;
    Work& work = placed.work;
    work.order.fragment = *reception_.offer;
    work.order.sketches = reception_.watch.has_value();
    if (reception_.watch) work.order.sketched_columns = reception_.watch->columns;
    if (work.order.skip_rows == 0) work.order.number = ++tasks_numbered;
    if (work.rows.size() > most_body_bytes) {
      work.rows_offer = manager_.supplier.offer({{}, {std::exchange(work.rows, {})}});
      work.order.rows_offer = *work.rows_offer;
    }
    tied_ = tied_ || work.reads;
    held_.insert(placed.position);
    slots_.emplace(placed.position, Slot{std::move(work)});
  }

  bool has_room(std::size_t wanted) const {
    const double coming = pace_.bytes_per_task() * static_cast<double>(running_.size());
    const double most =
        std::min(most_bytes_ahead, static_cast<double>(runtime_.memory_limit()) / 4);
    // A worker goes on with a cut task cheaply only if no other has come between.
    return cut_tasks_ == 0 && running_.size() < wanted && results_ahead_ < most_results_ahead &&
           static_cast<double>(bytes_ahead_) + coming < most;
  }

  void top_up() {
    std::size_t wanted = dispatcher_->wanted_tasks(tied_);
    if (feed_->takes_turns()) wanted = std::max(wanted, 5 * manager_.members.size());
    std::vector<Work> tasks;
    for (;;) {
      if (held_.empty() && (slots_.empty() || has_room(wanted))) {
        for (PlacedWork& placed : feed_->more(pace_, slots_.empty())) place(std::move(placed));
        feed_is_dry_ = held_.empty();
      }
      if (held_.empty() || (*held_.begin() != slots_.begin()->first && !has_room(wanted))) break;
      const Position position = held_.extract(held_.begin()).value();
      tasks.push_back(slots_.at(position).work);
      running_[tasks.back().order.number] = position;
    }
    if (!tasks.empty()) dispatcher_->submit(std::move(tasks), !feed_is_dry_);
  }

  void file(TaskResult result) {
    const Position position = running_.extract(result.number).mapped();
    Slot& slot = slots_.at(position);
    const TaskReport& report = result.report;
    if (slot.work.order.skip_rows > 0) --cut_tasks_;
    if (!report.fault) {
      const Work& work = slot.work;
      pace_.learn(work.reads ? static_cast<double>(work.order.count) : units_done(work, report),
                  result);
      if (!report.cut) feed_->note_done({position, work}, result);
      if (report.cut || report.rows_left > 0) place(continuation({position, slot.work}, result));
    }
    result.state = {};
    slot.work = {};
    if (result.packets.empty()) result.bytes = 0;
    bytes_ahead_ += result.bytes;
    ++results_ahead_;
    slot.result = std::move(result);
  }

  PlacedWork continuation(PlacedWork done, const TaskResult& result) {
    if (result.report.cut) {
      if (result.report.rows == 0) WireReader::refuse("cuts a task before its first row");
      ++cut_tasks_;
      ++done.position.piece;
      done.work.order.skip_rows += result.report.rows;
      done.work.move_seconds += result.report.seconds;
    } else {
      done = feed_->next_leg(done, result, pace_);
      done.work.move_seconds = result.report.seconds / 10;  // the other node's caches are cold
    }
    done.work.last_member = result.member;
    return done;
  }

  void use_first() {
    const TaskResult result = std::move(*slots_.extract(slots_.begin()).mapped().result);
    bytes_ahead_ -= result.bytes;
    --results_ahead_;
    const TaskReport& report = result.report;
    if (Fault fault = report.fault) {
      fault.message += fmt::format(" (on node {})", manager_.members[result.member].name);
      throw fault.error();
    }
    for (const std::string& warning : report.warnings) runtime_.warn(printable_text(warning));
    for (std::size_t i = 0; i < std::min(counters_.size(), report.counters.size()); ++i) {
      *counters_[i] += report.counters[i];
    }
    if (report.sketch) {
      sketch_.merge(*report.sketch);
    } else if (!report.cut) {
      reception_.watch.reset();  // the task had no need to read its rows
    }
    packets_.assign(result.packets.begin(), result.packets.end());
  }

  Reception reception_;
  EngineManager& manager_;
  Runtime& runtime_;
  std::vector<std::atomic<std::int64_t>*> counters_;
  std::unique_ptr<Feed> feed_;
  std::shared_ptr<Dispatcher> dispatcher_;
  Pace pace_;

  // A slot is held, then running, and then has its result until its turn comes.
  std::map<Position, Slot> slots_;
  std::set<Position> held_;
  std::map<std::uint64_t, Position> running_;
  std::deque<Bytes> packets_;
  std::size_t bytes_ahead_ = 0;
  std::size_t results_ahead_ = 0;
  std::size_t cut_tasks_ = 0;
  ScanSketch sketch_;
  bool placed_any_ = false;
  bool tied_ = false;
  bool feed_is_dry_ = false;

  std::uint64_t wave_ = 0;
  bool in_wave_ = false;
  bool ended_ = false;
};

}  // namespace

SplitPtr receive(Reception reception, std::unique_ptr<Feed> feed) {
  return std::make_unique<Receiver>(std::move(reception), std::move(feed));
}

}  // namespace codims::jobs
