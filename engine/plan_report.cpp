#include "engine/plan_report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "optimizer/plan_text.hpp"

namespace codims {
namespace {

using Json = nlohmann::ordered_json;

double milliseconds(const Tally& tally) { return static_cast<double>(tally.ns) / 1e6; }

std::string rounded(double rows) {
  return fmt::format(fmt::runtime(rows < 1e12 ? "{:.0f}" : "{:.2g}"), rows);
}

class TextReport {
 public:
  TextReport(const Registry& registry, std::map<const Plan*, std::string> notes, Profile* measured)
      : registry_(registry), notes_(std::move(notes)), measured_(measured) {}

  std::string node(const Plan& plan, const std::string& indent) const {
    const std::string details = describe(plan);
    std::string text =
        fmt::format("{}{}{}{}  (estimated rows: {}", indent, operator_name(plan, registry_),
                    details.empty() ? "" : " ", details, rounded(plan.estimated_rows));
    if (measured_ != nullptr) {
      const NodeProfile& run = measured_->node(plan);
      text += fmt::format("; rows: {}, tasks: {}, time: {:.2f} ms", run.rows_out.load(),
                          run.tasks.load(), milliseconds(run));
    }
    text += ")" + (notes_.contains(&plan) ? notes_.at(&plan) : "") + "\n";
    for (std::size_t i = 0; i < plan.steps.size(); ++i) text += indent + "  - " + step(plan, i);
    for (const Plan& input : plan.inputs) text += node(input, indent + "  ");
    return text;
  }

 private:
  std::string step(const Plan& plan, std::size_t index) const {
    const EddyStep& planned = plan.steps[index];
    std::string text = fmt::format("{}  (estimated per row: {:.3g} ns, {:.3g} out",
                                   describe(plan, planned), planned.cost_ns, planned.rows_out);
    if (measured_ != nullptr && plan.kind == Plan::Kind::join) {
      const StepTally& run = measured_->node(plan).steps[index];
      text += fmt::format("; rows: {} in, {} out, time: {:.2f} ms, routed first: {} batches",
                          run.rows_in.load(), run.rows_out.load(), milliseconds(run),
                          run.times_first.load());
    }
    return text + ")\n";
  }

  const Registry& registry_;
  std::map<const Plan*, std::string> notes_;
  Profile* measured_;
};

Json node_as_json(const Plan& plan, const Registry& registry, Profile& measured) {
  const NodeProfile& run = measured.node(plan);
  Json node;
  node["operator"] = operator_name(plan, registry);
  node["details"] = describe(plan);
  node["estimated_rows"] = plan.estimated_rows;
  node["rows"] = run.rows_out.load();
  node["tasks"] = run.tasks.load();
  node["time_ms"] = milliseconds(run);
  for (std::size_t i = 0; plan.kind == Plan::Kind::join && i < plan.steps.size(); ++i) {
    Json& step = node["routing"][i];
    step["step"] = describe(plan, plan.steps[i]);
    step["rows_in"] = run.steps[i].rows_in.load();
    step["rows_out"] = run.steps[i].rows_out.load();
    step["time_ms"] = milliseconds(run.steps[i]);
    step["batches_routed_first"] = run.steps[i].times_first.load();
  }
  for (const Plan& input : plan.inputs) {
    node["inputs"].push_back(node_as_json(input, registry, measured));
  }
  return node;
}

}  // namespace

std::string plan_as_text(const Plan& plan, const Registry& registry, const jobs::GridReport& grid,
                         Profile* measured) {
  return TextReport(registry, grid.notes(), measured).node(plan, "") + grid.as_text();
}

std::string run_as_json(std::string_view statement, double seconds, const Plan& plan,
                        const Registry& registry, const jobs::GridReport& grid, Profile& measured) {
  Json run;
  run["text"] = statement;
  run["seconds"] = seconds;
  run["plan"] = node_as_json(plan, registry, measured);
  run["programs"] = Json::object();
  for (const auto& [name, tally] : measured.programs()) {
    run["programs"][name]["rows"] = tally.rows_in.load();
    run["programs"][name]["time_ms"] = milliseconds(tally);
  }
  if (!grid.fragments.empty()) run["grid"] = Json::parse(grid.as_json());
  return run.dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace codims
