#include "apps/tracing/programs/tally.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <codims/notes.hpp>
#include <map>

#include "apps/tracing/programs/flow_source.hpp"

// It counts the rows that arrive, and not what the tracer did, because on a grid a task may run
// twice or be lost.
namespace codims::tracing {
namespace {

class Tally final : public Split {
 public:
  Tally(const Plan& node, SplitPtr paths, Runtime& runtime)
      : options_(node.call.options),
        runtime_(runtime),
        status_(node.find_column("status") - node.columns.data()),
        paths_(transform_batches(std::move(paths), [this](const Batch& rows) {
          count(rows[status_]);
          return rows;
        })) {}

  bool next_wave() override {
    if (paths_->next_wave()) return true;
    Notes::of(runtime_).add(summary());
    return false;
  }

  OperatorPtr next_task() override { return paths_->next_task(); }

 private:
  void count(const Column& statuses) {
    const std::span<const std::string_view> names = statuses.values<std::string_view>();
    std::map<std::string_view, std::size_t> counts;
    for (std::size_t row = 0; row < names.size(); ++row) {
      if (!statuses.is_null(row)) ++counts[names[row]];
    }
    const std::lock_guard lock(mutex_);
    for (const auto& [name, count] : counts) counts_[std::string(name)] += count;
  }

  std::string summary() const {
    std::size_t total = 0;
    std::vector<std::string> parts;
    for (const auto& [name, count] : counts_) {
      total += count;
      parts.push_back(fmt::format("{} {}", count, name));
    }
    if (total == 0) return "0 particles";
    std::string line =
        fmt::format("{} particle{}: {}", total, total == 1 ? "" : "s", fmt::join(parts, ", "));
    if (counts_.size() == 1 && counts_.contains("seed_outside") && options_.has("flow")) {
      const auto [low, high] = open_dataset(options_, runtime_)->geometry(0)->bounds();
      line += "; the mesh spans " + bounds_as_text({low, high}, 7);
    }
    return line;
  }

  const Options& options_;
  Runtime& runtime_;
  std::size_t status_;
  std::mutex mutex_;
  std::map<std::string, std::size_t> counts_;
  SplitPtr paths_;
};

void bind_tally(Plan& node, Planner& planner) {
  const Plan& paths = node.inputs[0];
  const PlanColumn* status = paths.find_column("status");
  if (status == nullptr || status->type != Type::text) {
    throw Error(ErrorKind::query, "tally needs the TEXT column \"status\" of trace(...)");
  }
  for (const PlanColumn& column : paths.columns) node.columns.push_back(planner.new_column(column));
  node.call.options.set("flow", flow_behind(paths, planner.runtime().registry()));
  node.estimated_rows = paths.estimated_rows;
}

}  // namespace

Value flow_behind(const Plan& paths, const Registry& registry) {
  for (const PlanColumn& column : paths.columns) {
    const Plan* table = find_origin(paths, column.id, registry).table;
    if (table != nullptr && table->call.options.has("flow")) return table->call.options["flow"];
  }
  return {};
}

std::string bounds_as_text(const Box& bounds, int digits) {
  std::vector<std::string> spans;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    // Meshers leave such as 1e-36 where they mean 0.
    const double noise = 1e-12 * (bounds.high[axis] - bounds.low[axis]);
    const auto shown = [&](double at) { return std::abs(at) <= noise ? 0 : at; };
    spans.push_back(fmt::format("{0} {1:.{3}g} to {2:.{3}g}", "xyz"[axis], shown(bounds.low[axis]),
                                shown(bounds.high[axis]), digits));
  }
  return fmt::format("{}", fmt::join(spans, ", "));
}

void add_tally(Registry& registry) {
  registry.add(TableProgram{
      {.name = "tally",
       .options = {{"paths", {}, Option::required, Option::table}},
       .traits = {.cost_per_row_ns = 1,
                  .summary = "Passes paths on, and at the end tells how many particles have each "
                             "status.",
                  .site = Site::client}},
      bind_tally,
      [](const Plan& node, std::vector<SplitPtr> inputs, Runtime& runtime) -> SplitPtr {
        return std::make_unique<Tally>(node, std::move(inputs[0]), runtime);
      }});
}

}  // namespace codims::tracing
