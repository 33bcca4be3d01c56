#include "tests/scheduler/simulation/simulation.hpp"

#include <algorithm>
#include <ctime>
#include <functional>
#include <map>
#include <random>
#include <stdexcept>
#include <utility>

namespace codims::scheduling::simulation {
namespace {

constexpr NodeId nowhere = std::numeric_limits<NodeId>::max();
constexpr std::size_t max_ticks_in_a_row = 10'000;

void expect(bool condition, const char* breach) {
  if (!condition) throw std::logic_error(breach);
}

class Simulation {
 public:
  explicit Simulation(const Scenario& scenario)
      : scenario_(scenario),
        scheduler_(scenario.options),
        hosts_(scenario.machines.size()),
        holders_(scenario.holders),
        random_(scenario.seed) {
    outcome_.accepted_on.assign(scenario.tasks.size(), nowhere);
    for (NodeId node = 0; node < hosts_.size(); ++node) add_machine(node);
    for (const auto& holders : holders_) scheduler_.add_data(holders, 1e6);
  }

  Outcome run() {
    for (std::size_t ticks = 0; oldest_ < scenario_.tasks.size() && !outcome_.failure;) {
      const Seconds tick = news_ ? now_ : scheduler_.next_tick().value_or(forever);
      if (!events_.empty() && events_.begin()->first <= tick) {
        auto event = events_.extract(events_.begin());
        now_ = event.key();
        event.mapped()();
        ticks = 0;
        continue;
      }
      expect(tick < forever && ++ticks < max_ticks_in_a_row, "the job stalled");
      now_ = std::max(now_, tick);
      decide();
    }
    decide();
    for (const Host& host : hosts_) expect(host.assigned.empty(), "an instance outlived the job");
    expect(outcome_.failure || scheduler_.unfinished_tasks() == 0, "a task is left over");
    outcome_.makespan = now_;
    close_timeline();
    return std::move(outcome_);
  }

 private:
  using Kind = Timeline::Kind;

  struct Run {
    TaskId task;
    NodeId node;
    bool first_of_task;
    Seconds began = forever;
  };
  struct Host {
    bool ready = false;
    bool was_lost = false;
    std::vector<InstanceId> assigned;  // as the scheduler has it
    std::vector<InstanceId> queue;     // the first `threads` are running
  };

  void at(Seconds time, std::function<void()> event) {
    if (time < forever) events_.emplace(time, std::move(event));
  }

  void tell(const std::function<void()>& call) {
    const std::clock_t before = scenario_.timed ? std::clock() : 0;
    call();
    if (scenario_.timed) spent_ += static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
    news_ = true;
  }

  void add_machine(NodeId node) {
    const Machine& machine = scenario_.machines[node];
    scheduler_.add_node(machine.spec, 0);
    outcome_.timeline.nodes.push_back(machine.spec.name);
    const auto ready = [this, node] {
      if (scenario_.machines[node].speed.at(now_) == 0 && hosts_[node].was_lost) return;
      hosts_[node].ready = true;
      tell([&] { scheduler_.node_ready(node, now_); });
    };
    at(machine.spec.startup, ready);
    for (const Outage& outage : machine.outages) {
      if (outage.noticed >= outage.until) continue;
      at(outage.noticed, [this, node] { lose(node); });
      at(outage.until, ready);
    }
  }

  void lose(NodeId node) {
    Host& host = hosts_[node];
    host.ready = false;
    host.was_lost = true;
    for (const InstanceId id : std::vector(host.assigned)) forget(id);
    while (!host.queue.empty()) halt(host.queue.back(), Kind::failed);
    tell([&] { scheduler_.node_lost(node, now_); });
  }

  void add_tasks() {
    const std::size_t wave = scenario_.wave_size;
    std::size_t end = std::min(scenario_.tasks.size(), oldest_ + scenario_.consumer_window);
    if (wave > 0) end = std::min(end, (oldest_ / wave + 1) * wave);
    for (; specs_.size() < end; tell([&] { scheduler_.add_task(specs_.back()); })) {
      const TaskId task = specs_.size();
      TaskSpec& spec = specs_.emplace_back(scenario_.tasks[task].spec);
      if (wave > 0 && task >= wave && !spec.data)
        spec.preferred = outcome_.accepted_on[task - wave];
    }
    started_.resize(specs_.size());
  }

  void decide() {
    add_tasks();
    std::vector<Action> actions;
    tell([&] { actions = scheduler_.decide(now_); });
    if (scenario_.timed) outcome_.decision_seconds.push_back(std::exchange(spent_, 0));
    news_ = false;
    for (const Action& action : actions) {
      expect(!outcome_.failure, "an action followed the failure");
      std::visit([this](const auto& each) { perform(each); }, action);
    }
  }

  void perform(const StartTask& start) {
    Host& host = hosts_[start.node];
    const NodeSpec& spec = scenario_.machines[start.node].spec;
    const std::optional<DataId> data = specs_.at(start.task).data;
    expect(host.ready, "a task was sent to a node that is not ready");
    expect(host.assigned.size() < spec.threads + spec.queued, "a node was overfilled");
    expect(outcome_.accepted_on[start.task] == nowhere, "a finished task was started");
    expect(!data || std::count(holders_[*data].begin(), holders_[*data].end(), start.node) > 0,
           "a task was sent to a node without its data");
    expect(start.instance == runs_.size(), "instances are not numbered in order");
    runs_.push_back({start.task, start.node, !started_[start.task]});
    started_[start.task] = true;
    host.assigned.push_back(start.instance);
    ++outcome_.starts;
    at(now_ + scenario_.latency, [this, id = start.instance, &host] {
      if (!is_assigned(id)) return;
      host.queue.push_back(id);
      begin_runs(runs_[id].node);
    });
  }

  void perform(const AbortTask& abort) {
    forget(abort.instance);
    at(now_ + scenario_.latency, [this, id = abort.instance] { halt(id, Kind::discarded); });
  }

  void perform(const StartCopy& copy) {
    expect(!copy.sources.empty() && copy.probe_deadline > now_, "a copy has no chance");
    const auto is_up = [this](NodeId node) { return scenario_.machines[node].speed.at(now_) > 0; };
    const auto flows = [this, copy, is_up] {
      return copies_.contains(copy.copy) && is_up(copy.node) &&
             std::any_of(copy.sources.begin(), copy.sources.end(), is_up);
    };
    copies_[copy.copy] = {copy.node, Kind::copy, now_, now_, copy.task};
    const Seconds begin = now_ + 2 * scenario_.latency;
    const Seconds length = scenario_.machines[copy.node].copy_seconds;
    at(begin + copy.probe_fraction * length, [this, copy, flows] {
      if (flows()) tell([&] { scheduler_.copy_progressed(copy.copy, copy.probe_fraction); });
    });
    at(begin + length, [this, copy, flows] {
      if (!flows()) return;
      perform(AbortCopy{copy.copy, copy.node});
      holders_[copy.data].push_back(copy.node);
      ++outcome_.copies;
      tell([&] { scheduler_.copy_ended(copy.copy, true, now_); });
    });
  }

  void perform(const AbortCopy& abort) {
    if (auto copy = copies_.extract(abort.copy)) {
      copy.mapped().end = now_;
      outcome_.timeline.spans.push_back(copy.mapped());
    }
  }

  void perform(const FailJob& failure) { outcome_.failure = failure; }

  bool is_assigned(InstanceId id) const {
    const std::vector<InstanceId>& assigned = hosts_[runs_[id].node].assigned;
    return std::count(assigned.begin(), assigned.end(), id) > 0;
  }

  void forget(InstanceId id) { std::erase(hosts_[runs_[id].node].assigned, id); }

  void begin_runs(NodeId node) {
    const Machine& machine = scenario_.machines[node];
    const std::vector<InstanceId>& queue = hosts_[node].queue;
    for (std::size_t i = 0; i < std::min<std::size_t>(queue.size(), machine.spec.threads); ++i) {
      Run& run = runs_[queue[i]];
      if (run.began < forever) continue;
      run.began = now_;
      const Seconds begin = now_ + (is_move(run) ? specs_[run.task].move_cost : 0);
      at(machine.speed.end_of(scenario_.tasks[run.task].true_cost, begin),
         [this, id = queue[i]] { end_run(id); });
    }
  }

  bool is_move(const Run& run) const {
    return specs_[run.task].preferred.value_or(run.node) != run.node;
  }

  // Takes an instance off its node. False if it was not there.
  bool halt(InstanceId id, Kind kind) {
    const Run& run = runs_[id];
    if (std::erase(hosts_[run.node].queue, id) == 0) return false;
    if (run.began < forever) {
      outcome_.timeline.spans.push_back({run.node, kind, run.began, now_, run.task});
    }
    begin_runs(run.node);
    return true;
  }

  void end_run(InstanceId id) {
    const Run run = runs_[id];
    const bool crashes = scenario_.tasks[run.task].crashes_worker;
    const bool fails =
        crashes || std::bernoulli_distribution(scenario_.machines[run.node].trouble_rate)(random_);
    if (!halt(id, fails ? Kind::failed : Kind::discarded)) return;
    client_free_at_ =
        std::max(client_free_at_, now_ + scenario_.latency) + scenario_.client_seconds;
    at(client_free_at_, [=, this, span = outcome_.timeline.spans.size() - 1] {
      bool accepted = false;
      const Failure failure = crashes ? Failure::crash : Failure::node_trouble;
      tell([&] {
        if (fails) scheduler_.instance_failed(id, failure, now_);
        accepted = !fails && scheduler_.instance_finished(id, now_);
      });
      forget(id);
      if (accepted) accept(run, outcome_.timeline.spans[span]);
    });
  }

  void accept(const Run& run, Timeline::Span& span) {
    expect(outcome_.accepted_on[run.task] == nowhere, "a task was accepted twice");
    outcome_.accepted_on[run.task] = run.node;
    outcome_.moves += is_move(run) ? 1 : 0;
    span.kind = run.first_of_task ? Kind::accepted : Kind::rescued;
    while (oldest_ < specs_.size() && outcome_.accepted_on[oldest_] != nowhere) ++oldest_;
  }

  void close_timeline() {
    std::vector<Timeline::Span>& spans = outcome_.timeline.spans;
    for (NodeId node = 0; node < hosts_.size(); ++node) {
      while (!hosts_[node].queue.empty()) halt(hosts_[node].queue.back(), Kind::discarded);
      for (const Outage& outage : scenario_.machines[node].outages) {
        if (outage.from >= now_) continue;
        spans.push_back({node, Kind::down, outage.from, std::min(outage.until, now_)});
      }
    }
    for (const Timeline::Span& span : spans) {
      if (span.kind != Kind::discarded) continue;
      const SpeedProfile& speed = scenario_.machines[span.node].speed;
      outcome_.wasted_work += speed.work_until(span.end) - speed.work_until(span.begin);
    }
  }

  const Scenario& scenario_;
  Scheduler scheduler_;
  std::vector<Host> hosts_;
  std::vector<std::vector<NodeId>> holders_;
  std::mt19937_64 random_;
  std::multimap<Seconds, std::function<void()>> events_;
  std::vector<TaskSpec> specs_;  // of the tasks added so far
  std::vector<bool> started_;
  std::vector<Run> runs_;
  std::map<CopyId, Timeline::Span> copies_;
  TaskId oldest_ = 0;
  Seconds now_ = 0;
  Seconds client_free_at_ = 0;
  bool news_ = true;  // the scheduler has heard something since it last decided
  double spent_ = 0;
  Outcome outcome_;
};

}  // namespace

Outcome simulate(const Scenario& scenario) { return Simulation(scenario).run(); }

double total_work(const Scenario& scenario) {
  double work = 0;
  for (const Work& task : scenario.tasks) work += task.true_cost;
  return work;
}

Seconds ideal_makespan(const Scenario& scenario) {
  const double work = total_work(scenario);
  Seconds low = 0;
  Seconds high = 1e9;
  while (high - low > 1e-6 * high) {
    const Seconds middle = (low + high) / 2;
    double capacity = 0;
    for (const Machine& machine : scenario.machines) {
      capacity += machine.spec.threads * machine.speed.work_until(middle);
    }
    (capacity < work ? low : high) = middle;
  }
  return high;
}

}  // namespace codims::scheduling::simulation
