#include "engine/catalog/job_recorder.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "engine/catalog/absolute_paths.hpp"
#include "engine/catalog/scan_observer.hpp"
#include "metadata/column_sketch.hpp"
#include "metadata/file_stamp.hpp"
#include "optimizer/plan_edits.hpp"

namespace codims {
namespace {

// Bounds what one scan of a wide file pays. Later scans learn the other columns.
constexpr std::size_t most_columns_learned = 32;

// Below both, a measurement is mostly that of the timer and of cold caches.
constexpr std::int64_t least_timed_ns = 200'000;
constexpr std::int64_t least_timed_rows = 1000;

}  // namespace

JobRecorder::JobRecorder(metadata::History& history, Context& context)
    : history_(history), registry_(context.runtime.registry()), profile_(context.profile) {
  context.observe = [this](const Plan& table, SplitPtr scan) {
    std::optional<ScanWatch> wanted = watch(table);
    return wanted ? observe_scan(std::move(scan), std::move(*wanted)) : std::move(scan);
  };
}

void JobRecorder::run(std::string_view statement, const std::function<void()>& job) {
  try {
    job();
  } catch (const std::exception& failure) {
    const auto* error = dynamic_cast<const Error*>(&failure);
    if (error != nullptr && error->kind() == ErrorKind::cancelled) {
      record(statement, "cancelled", std::nullopt);
    } else {
      record(statement, "failed", failure.what());
    }
    throw;
  }
  record(statement, "done", std::nullopt);
}

Knowledge JobRecorder::knowledge_for(const Plan& bound) {
  find_sources(bound);
  const auto table = [this](const Plan& node) -> std::optional<TableStatistics> {
    const SourceState* state = state_of(node);
    if (state == nullptr || !state->known) return std::nullopt;
    // A source that has taken over conditions knows best how many rows they leave.
    return TableStatistics{node.expressions.empty() ? state->known->rows : node.estimated_rows,
                           state->known->columns};
  };
  const auto cost = [this](const std::string& program) {
    const auto [entry, is_new] = costs_.try_emplace(program);
    if (is_new) entry->second = history_.cost_per_row_ns(program, plugin_of(program));
    return entry->second;
  };
  return {table, cost};
}

// A source is a table program without inputs whose first option is a path. The stamp is left empty.
std::optional<metadata::Source> JobRecorder::source_of(const Plan& node) const {
  if (node.kind != Plan::Kind::table || !node.inputs.empty()) return std::nullopt;
  const TableProgram& program = registry_.table(node.call);
  const std::string* path = path_of(node, registry_);
  if (path == nullptr || !program.traits.deterministic) return std::nullopt;
  const std::string& first = program.options.front().name;
  metadata::Source source{absolute_path(*path), program.name, {}};
  for (const auto& [name, value] : node.call.options) {
    if (value.type().kind() == Type::handle) return std::nullopt;
    if (name != first) source.reader += fmt::format(", {} => {}", name, value.to_sql());
  }
  return source;
}

// A source that notes a condition in its options later is then no longer one of these.
void JobRecorder::find_sources(const Plan& plan) {
  for (const Plan& input : plan.inputs) find_sources(input);
  std::optional<metadata::Source> source = source_of(plan);
  if (!source || state_of(plan) != nullptr) return;
  const metadata::FileStamp stamp = metadata::FileStamp::of(source->path);
  // If the file has changed since the statement began, binding may have opened the earlier one.
  if (stamp.text.empty() || stamp.changed > started_) return;
  source->stamp = stamp.text;
  sources_.emplace(std::pair(source->path, source->reader),
                   SourceState{*source, history_.statistics(*source)});
}

JobRecorder::SourceState* JobRecorder::state_of(const Plan& node) {
  const std::optional<metadata::Source> source = source_of(node);
  const auto found = source ? sources_.find({source->path, source->reader}) : sources_.end();
  return found == sources_.end() ? nullptr : &found->second;
}

std::string JobRecorder::plugin_of(const std::string& program) const {
  const std::vector<const ScalarProgram*> overloads = registry_.scalars_named(program);
  return overloads.empty() ? "" : overloads.back()->plugin;
}

std::optional<ScanWatch> JobRecorder::watch(const Plan& table) {
  SourceState* state = table.expressions.empty() ? state_of(table) : nullptr;
  if (state == nullptr) return std::nullopt;

  const std::lock_guard lock(mutex_);
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < table.columns.size() && columns.size() < most_columns_learned; ++i) {
    const PlanColumn& column = table.columns[i];
    const auto is_in = [&](const std::optional<TableStatistics>& statistics) {
      return statistics && statistics->columns.contains(column.name);
    };
    if (column.needed && metadata::ColumnSketch::takes(column.type) && !is_in(state->known) &&
        !is_in(state->learned)) {
      columns.push_back(i);
    }
  }
  if (columns.empty() && (state->known || state->learned)) return std::nullopt;
  return ScanWatch{columns, [this, state, &table, columns](const ScanSketch& seen) {
                     const std::lock_guard learning(mutex_);
                     if (!state->learned) state->learned = {static_cast<double>(seen.rows)};
                     for (std::size_t i = 0; i < std::min(columns.size(), seen.columns.size());
                          ++i) {
                       state->learned->columns.emplace(table.columns[columns[i]].name,
                                                       seen.columns[i].statistics());
                     }
                   }};
}

void JobRecorder::record(std::string_view statement, const char* status,
                         std::optional<std::string> error) {
  std::error_code folder_is_gone;
  metadata::JobReport job{.started = started_,
                          .seconds = static_cast<double>(now_ns() - start_ns_) / 1e9,
                          .status = status,
                          .rows = rows_,
                          .statement = std::string(statement),
                          .error = std::move(error),
                          .folder = std::filesystem::current_path(folder_is_gone)};
  for (const auto& [key, state] : sources_) {
    if (state.learned) job.scans.push_back({state.source, *state.learned});
  }
  for (const auto& [program, tally] : profile_.programs()) {
    if (tally.rows_in >= (tally.ns >= least_timed_ns ? 1 : least_timed_rows)) {
      job.programs.push_back({program, plugin_of(program), tally.rows_in, tally.ns});
    }
  }
  history_.record(std::move(job));
}

}  // namespace codims
