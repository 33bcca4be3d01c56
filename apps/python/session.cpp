#include "apps/python/session.hpp"

#include <fmt/format.h>

#include <codims/memory.hpp>
#include <filesystem>

#include "apps/cli/upload_options.hpp"
#include "apps/python/forks.hpp"
#include "apps/standard/standard_registry.hpp"
#include "wrappers/names.hpp"

namespace codims::python {
namespace {

// Delivers full batches, then the rest. A result with no rows is one empty batch.
class GatheringWriter final : public Writer {
 public:
  GatheringWriter(Schema schema, const Request& request, Runtime& runtime)
      : schema_(std::move(schema)), request_(request), runtime_(runtime) {
    make_names_distinct(schema_);
    start_batch();
  }

  std::function<void()> prepare(const Batch& rows) override {
    return [this, rows] {
      for (std::size_t done = 0; done < rows.rows;) {
        const std::size_t count = std::min(rows.rows - done, request_.batch_rows - held_);
        for (std::size_t i = 0; i < schema_.size(); ++i) {
          gathered_[i].append(rows[i].slice(done, count));
        }
        done += count;
        held_ += count;
        if (held_ == request_.batch_rows) deliver();
      }
    };
  }

  void finish() override {
    if (held_ > 0 || !delivered_) deliver();
  }

 private:
  void start_batch() {
    gathered_.clear();
    for (const Field& field : schema_) gathered_.emplace_back(field);
    held_ = 0;
  }

  void deliver() {
    runtime_.check_cancelled();
    request_.deliver(gathered_);
    delivered_ = true;
    start_batch();
  }

  Schema schema_;
  const Request& request_;
  Runtime& runtime_;
  GatheredRows gathered_;
  std::size_t held_ = 0;
  bool delivered_ = false;
};

// Memory is limited for the whole process, so the least limit of the running requests holds.
class MemoryClaim {
 public:
  explicit MemoryClaim(std::size_t limit) {
    change([&] { own_ = limits.insert(limit); });
  }
  MemoryClaim(const MemoryClaim&) = delete;
  MemoryClaim& operator=(const MemoryClaim&) = delete;
  ~MemoryClaim() {
    change([&] { limits.erase(own_); });
  }

  static void change(const std::function<void()>& edit) {
    const std::lock_guard lock(mutex);
    edit();
    set_memory_limit(limits.empty() ? SIZE_MAX : *limits.begin());
  }

 private:
  static inline std::mutex mutex;
  static inline std::multiset<std::size_t> limits;
  std::multiset<std::size_t>::iterator own_;
};

// A new Control sets the process's limit, which must not fail the queries of others.
ControlOptions without_memory_limit(ControlOptions options) {
  options.memory_limit = SIZE_MAX;
  return options;
}

template <class Entries, class Same>
void apply_changes(const Entries& before, const Entries& after, Entries& shared, Same same) {
  for (const auto& [name, entry] : before) {
    if (!after.contains(name)) shared.erase(name);
  }
  for (const auto& [name, entry] : after) {
    const auto earlier = before.find(name);
    if (earlier == before.end() || !same(earlier->second, entry)) shared[name] = entry;
  }
}

}  // namespace

Session::Session(const ControlOptions& options, std::shared_ptr<Definitions> definitions,
                 const std::vector<Function>& functions)
    : options_(options),
      definitions_(std::move(definitions)),
      control_(registry_with(functions), *this, without_memory_limit(options)),
      memory_limit_(options.memory_limit > 0 ? options.memory_limit : default_memory_limit()) {
  MemoryClaim::change([] {});
  const Registry& registry = control_.registry();
  for (const Function& function : functions) {
    const std::string& name = function.name;
    if (registry.scalars_named(name).size() > 1 || !registry.aggregates_named(name).empty() ||
        registry.table_named(name) != nullptr) {
      throw Error(ErrorKind::usage,
                  fmt::format("the name \"{}\" is taken by a program of CoDIMS", name),
                  "give the function another name");
    }
  }
}

Registry Session::registry_with(const std::vector<Function>& functions) {
  Registry registry = standard_registry();
  install_memory_inputs(registry, request_.inputs);
  for (const Function& function : functions) {
    // A program that is declared costly gets its rows in small slices, for several threads. Python
    // runs on one, and is faster the more rows it gets at once.
    ScalarProgram program{
        {.name = function.name,
         .arguments = {{"value"}},
         .variadic = true,
         .traits = {.cost_per_row_ns = 50, .summary = "A Python function.", .site = Site::client}},
        function.result};
    program.bind = [this, name = function.name, result = function.result](Binding&) {
      functions_used_.insert(name);
      return result;
    };
    program.create = [kernel = function.kernel](const Expr&, Runtime&) { return kernel; };
    registry.add(std::move(program));
  }
  return registry;
}

void Session::serve(Request request, const std::function<void()>& job) {
  Scope& scope = control_.scope();
  std::unique_lock lock(definitions_->mutex);
  const auto views = scope.views = definitions_->views;
  const auto settings = scope.settings = definitions_->settings;
  const auto plugin_files = definitions_->plugin_files;
  lock.unlock();

  request_ = std::move(request);
  scope.parameters = request_.parameters;
  functions_used_.clear();
  progress_ = 0;
  const MemoryClaim claim(memory_limit_);
  std::exception_ptr failure;
  try {
    for (const auto& [name, file] : plugin_files) {
      if (!control_.plugin_files().contains(name)) control_.load_plugin(file);
    }
    run_between_forks(job);
  } catch (...) {
    failure = std::current_exception();
  }
  request_ = {};

  // Statements before one that failed have taken effect.
  lock.lock();
  apply_changes(views, scope.views, definitions_->views,
                [](const View& a, const View& b) { return a.query == b.query; });
  apply_changes(settings, scope.settings, definitions_->settings, std::equal_to());
  for (const auto& [name, file] : control_.plugin_files()) {
    definitions_->plugin_files.try_emplace(name, std::filesystem::absolute(file));
  }
  if (failure) std::rethrow_exception(failure);
}

void Session::run(Request request, const std::string& text, const RunOptions& options) {
  serve(std::move(request), [&] {
    control_.run(text, options);
    control_.warn_of_unread_parameters();
  });
}

void Session::upload(Request request, const Options& given) {
  sharing::UploadOptions options = cli::upload_options(given, control_);
  options.grid = options_.grid;
  serve(std::move(request), [&] {
    control_.perform([&](Runtime& runtime) {
      if (request_.inputs.meshes.contains(options.source)) {
        options.data = runtime.open_dataset(options.source);
      }
      const sharing::Outcome outcome = sharing::upload(options, runtime);
      if (!outcome.sound) throw Error(ErrorKind::data, outcome.summary);
      show_note(outcome.summary);
    });
  });
}

std::unique_ptr<Writer> Session::open_result(const Schema& schema, Runtime& runtime) {
  return std::make_unique<GatheringWriter>(schema, request_, runtime);
}

void Session::show_plan(const std::string& text) {
  std::string plan = text;
  for (const std::string& name : std::exchange(functions_used_, {})) {
    plan += fmt::format("\"{}\" is a Python function, so it runs on the client only.\n", name);
  }
  request_.tell("plan", plan);
}

}  // namespace codims::python
