#include "engine/control.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <codims/files.hpp>
#include <codims/input_watch.hpp>
#include <codims/memory.hpp>
#include <codims/text.hpp>
#include <optional>

#include "engine/catalog/catalog.hpp"
#include "engine/grid/keys.hpp"
#include "engine/plugin_loader.hpp"
#include "engine/statement.hpp"
#include "engine/warm_data.hpp"
#include "operators/functions/install.hpp"
#include "parser/parser.hpp"

namespace codims {
namespace {

const ast::Statement& last_query(const std::vector<ast::Statement>& statements) {
  const auto last = std::find_if(statements.rbegin(), statements.rend(), [](const auto& statement) {
    return std::holds_alternative<ast::QueryPtr>(statement.form) &&
           statement.explain == ast::Explain::no;
  });
  if (last == statements.rend()) {
    throw Error(ErrorKind::usage, "an output file is given, but no statement has rows for it",
                "COPY names its own file, and EXPLAIN prints its plan");
  }
  return *last;
}

// Queries run without a home, too.
std::string home_or_none() {
  try {
    return codims_home();
  } catch (const std::runtime_error&) {
    return {};
  }
}

}  // namespace

struct Control::Threads {
  explicit Threads(int wanted) : count(wanted) {
    // oneTBB starts no more threads than there are cores unless it is told to.
    if (count > tbb::info::default_concurrency()) {
      beyond_cores.emplace(tbb::global_control::max_allowed_parallelism, count);
    }
  }

  std::optional<tbb::global_control> beyond_cores;
  int count;  // Each run has an arena of its own, so that an idle Control keeps no thread alive.
};

Control::Control(Registry registry, Client& client, const ControlOptions& options)
    : registry_(std::move(registry)),
      client_(client),
      grid_(options.grid),
      threads_(std::make_unique<Threads>(options.threads > 0 ? static_cast<int>(options.threads)
                                                             : tbb::info::default_concurrency())) {
  set_memory_limit(options.memory_limit > 0 ? options.memory_limit : default_memory_limit());
  install_functions(registry_);
  warm_ = std::make_shared<WarmData>(
      [this] { return std::make_unique<QueryEngine>(registry_, client_, cancelled_, grid_); });
  catalog_ = std::make_unique<Catalog>(options.home ? *options.home : home_or_none(), scope_,
                                       registry_, cancelled_);
  registry_.add(Setting{"eddy", true,
                        "Route rows among conditions and joins by what is measured as the query "
                        "runs. If false, conditions run in the order in which they are written."});
  registry_.add(Setting{"distribute", true,
                        "Run queries on the grid, or on the depots of their exNodes. If false, "
                        "they run on this machine."});
}

Control::~Control() = default;

void Control::run(std::string_view text, const RunOptions& options) {
  cancelled_ = false;
  catalog_->begin_run(options.explain);
  const std::vector<ast::Statement> statements = parse(text);
  const ast::Statement* to_output = options.output.empty() ? nullptr : &last_query(statements);
  std::optional<OutputFile> profile_file;
  if (!options.profile.empty()) profile_file.emplace(options.profile);

  std::vector<std::string> profiles;
  tbb::task_arena arena(threads_->count);
  for (const ast::Statement& parsed : statements) {
    RunOptions own = options;
    if (&parsed != to_output) own.output.clear();
    arena.execute([&] {
      warm_->serve([&] {
        Statement statement(*this, parsed, text, own);
        statement.run();
        if (!statement.profile().empty()) profiles.push_back(statement.profile());
      });
    });
  }
  if (profile_file) {
    profile_file->write(
        fmt::format("{{\"version\": 1, \"statements\": [\n{}\n]}}\n", fmt::join(profiles, ",\n")));
    profile_file->commit();
  }
}

void Control::perform(const std::function<void(Runtime&)>& job) {
  cancelled_ = false;
  tbb::task_arena(threads_->count).execute([&] {
    const InputWatch inputs(cancelled_);
    inputs.run([&] {
      QueryEngine engine(registry_, client_, cancelled_, grid_);
      job(engine);
    });
  });
}

void Control::load_plugin(const std::string& path) {
  const std::size_t loaded = registry_.plugins().size();
  codims::load_plugin(path, registry_);
  if (registry_.plugins().size() > loaded) plugin_files_[registry_.plugins().back()] = path;
}

void Control::warn_of_unread_parameters() {
  for (const std::string& name : scope_.parameters.unread()) {
    client_.warn(fmt::format("nothing read the parameter \"{}\"", name));
  }
}

Value parse_parameter(std::string_view text) {
  if (const auto integer = parse_integer(text)) return *integer;
  if (const auto real = parse_real(text)) return *real;
  if (same_name(text, "true") || same_name(text, "false")) return same_name(text, "true");
  if (text.size() >= 2 && text.front() == '\'' && text.back() == '\'') {
    return text.substr(1, text.size() - 2);
  }
  return text;
}

}  // namespace codims
