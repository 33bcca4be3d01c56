#include "engine/worker/worker.hpp"

#include <sys/prctl.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <codims/input_watch.hpp>
#include <codims/memory.hpp>
#include <utility>

#include "engine/plugin_loader.hpp"
#include "engine/query_engine.hpp"
#include "engine/sandbox/worker_process.hpp"
#include "engine/worker/client_inputs.hpp"
#include "engine/worker/fragment_runner.hpp"
#include "engine/worker/memory_copies.hpp"
#include "engine/worker/node_blocks.hpp"
#include "operators/functions/install.hpp"

namespace codims::jobs {
namespace {

// Those of a job that are in use at once. A loop on the client may send a new one for each round.
constexpr std::size_t most_fragments = 8;
constexpr std::size_t most_warnings = 100;

// The query engine of a node. It outlasts a job, with all that programs have built, for as long as
// the inputs stay the same.
class WorkerEngine final : public QueryEngine {
 public:
  WorkerEngine(const Registry& registry, Client& client, NodeLink& link, ClientInputs& inputs)
      : QueryEngine(registry, client, link.cancelled()), inputs_(inputs), blocks_(link) {
    shared<exnode::CopyPlace>(exnode::CopyPlace::key, [this] { return copies_; });
  }
  ~WorkerEngine() override { drop_shared_objects(); }

  BlockStore& block_store() override { return blocks_; }

  InputFile open_file(const std::string& path) {
    const std::optional<InputFile> copy = copies_->find(path);
    return copy ? *copy : inputs_.open_file(path);
  }

 private:
  std::shared_ptr<const Dataset> read_dataset(const std::string& path) override {
    const Input* input = inputs_.find(path);
    if (input == nullptr || !input->is_dataset) return QueryEngine::read_dataset(path);
    try {
      if (inputs_.is_here(*input)) return QueryEngine::read_dataset(input->real_path);
    } catch (const Error& error) {
      // The client could open it, so its reader needs something that the sandbox withholds.
      if (error.kind() == ErrorKind::cancelled) throw;
    }
    return open_client_dataset(path, inputs_);
  }

  ClientInputs& inputs_;
  BlocksThroughNode blocks_;
  std::shared_ptr<MemoryCopies> copies_ = std::make_shared<MemoryCopies>();
};

class Worker final : private Client {
 public:
  Worker(const Registry& registry, const WorkerSettings& settings, Fault unfit)
      : registry_(registry), inputs_(link_, settings.listed_folders), unfit_(std::move(unfit)) {
    InputFile::set_source([this](const std::string& path) { return engine_->open_file(path); });
  }

  void obey_next_order() {
    const Frame order = link_.next_order();
    if (order.kind == Frame::Kind::begin_job) {
      const auto spec = decode<JobSpec>(order.message.body.view);
      inputs_.begin_job(spec.inputs);
      adaptive_ = spec.adaptive;
      inputs_checked_ = false;
      link_.send({Frame::Kind::ready, 0, {encode(unfit_)}});
    } else if (order.kind == Frame::Kind::end_job) {
      runners_.clear();
      link_.send({Frame::Kind::idle});
    } else {
      link_.send({Frame::Kind::report, order.number, {{}, Bytes::from(encode(report_on(order)))}});
    }
  }

 private:
  TaskReport report_on(const Frame& task) {
    TaskReport report;
    try {
      report = run(task);
    } catch (const std::exception&) {
      report.fault = Fault::of(current_error());
      if (report.fault.kind == ErrorKind::resource) report.try_again = give_up_engine();
    }
    report.warnings = warnings_;
    return report;
  }

  // What earlier jobs left may be what has filled the memory. Returns whether there was any.
  bool give_up_engine() {
    keep_engine_ = false;
    if (!std::exchange(engine_is_inherited_, false)) return false;
    runners_.clear();
    renew_engine();
    return true;
  }

  TaskReport run(const Frame& task) {
    const auto order = decode<TaskOrder>(task.message.head);
    if (!inputs_checked_) renew_engine();
    TaskReport report;
    watch_.value().run([&] { report = run_order(task, order); });
    watch_.value().check();
    return report;
  }

  TaskReport run_order(const Frame& task, const TaskOrder& order) {
    FragmentRunner& runner = runner_for(order.fragment);
    const auto rows = [&] {
      return order.rows_offer == 0 ? task.message.body
                                   : inputs_.fetch({.number = order.rows_offer}).bulks.at(0);
    };
    const std::int64_t start = now_ns();
    TaskReport report = runner.run(order, rows, [&](std::string packet, bool is_state) {
      send(task.number, Bytes::from(std::move(packet)), is_state);
    });
    engine_->check_cancelled();
    report.seconds = static_cast<double>(now_ns() - start) / 1e9;
    return report;
  }

  void renew_engine() {
    engine_is_inherited_ = keep_engine_ && inputs_.unchanged();
    if (!engine_is_inherited_) {
      engine_.reset();
      inputs_.forget();
      watch_.emplace(lost_input_);
      engine_.emplace(registry_, static_cast<Client&>(*this), link_, inputs_);
    }
    engine_->forget_warnings();
    warnings_.clear();
    inputs_checked_ = keep_engine_ = true;
  }

  FragmentRunner& runner_for(std::uint64_t offer) {
    if (!runners_.contains(offer)) {
      if (runners_.size() == most_fragments) runners_.erase(runners_.begin());
      runners_.try_emplace(offer, inputs_.fetch({.number = offer}), *engine_, adaptive_);
    }
    return runners_.at(offer);
  }

  void send(std::uint64_t task, const Bytes& packet, bool is_state) {
    for (std::size_t start = 0; start < packet.size(); start += piece_bytes) {
      const PacketPart part{is_state, start + piece_bytes >= packet.size()};
      link_.send({Frame::Kind::part,
                  task,
                  {encode(part), {packet.owner, packet.view.substr(start, piece_bytes)}}});
    }
  }

  std::unique_ptr<Writer> open_result(const Schema& /*schema*/, Runtime& /*runtime*/) override {
    throw Error(ErrorKind::internal, "a worker has no result of its own");
  }
  void show_plan(const std::string& /*text*/) override {}
  // Every report repeats them, as any one report may come second to a duplicate's.
  void warn(const std::string& message) override {
    if (warnings_.size() < most_warnings) warnings_.push_back(message);
  }

  const Registry& registry_;
  NodeLink link_{worker_socket};
  ClientInputs inputs_;
  Fault unfit_;
  std::atomic<bool> lost_input_ = false;  // a task is short, so it is only checked at its end
  std::optional<InputWatch> watch_;       // over the files that the engine reads in place
  std::optional<WorkerEngine> engine_;
  std::map<std::uint64_t, FragmentRunner> runners_;
  std::vector<std::string> warnings_;
  bool adaptive_ = true;
  bool inputs_checked_ = false;
  bool keep_engine_ = false;
  bool engine_is_inherited_ = false;
};

void confine_and_load(WorkerSettings& settings, Registry& registry) {
  std::vector<std::string> readable = settings.listed_folders;
  readable.insert(readable.end(), settings.plugins.begin(), settings.plugins.end());
  if (enter_sandbox(readable, sandbox_limits(settings)) == FileAccess::none) {
    settings.listed_folders.clear();
    if (!settings.plugins.empty()) {
      throw Error(ErrorKind::resource,
                  "its kernel lacks Landlock, without which no plug-in is loaded");
    }
  }
  for (const std::string& plugin : settings.plugins) load_plugin(plugin, registry);
}

}  // namespace

SandboxLimits sandbox_limits(const WorkerSettings& settings) {
  // The engine's own check comes first, and gives a better message than the sandbox's kill.
  constexpr std::size_t memory_margin = 128 << 20;
  constexpr std::size_t spare_threads = 64;
  return {.memory = settings.memory + memory_margin, .threads = settings.threads + spare_threads};
}

void run_worker(Registry registry) {
  prctl(PR_SET_NAME, "codims-worker");
  const std::optional<Frame> first = Channel(worker_socket).receive();
  if (!first)
    throw Error(ErrorKind::usage, "only a node starts a worker", "see `codims node --help`");
  auto settings = decode<WorkerSettings>(first->message.body.view);
  set_memory_limit(settings.memory);
  install_functions(registry);
  Fault unfit;  // it goes to the client, and the node then ends this process
  try {
    confine_and_load(settings, registry);
  } catch (const Error& error) {
    unfit = Fault::of(error);
  }
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, settings.threads);
  tbb::task_arena arena(static_cast<int>(settings.threads));
  Worker worker(registry, settings, unfit);
  for (;;) arena.execute([&] { worker.obey_next_order(); });
}

}  // namespace codims::jobs
