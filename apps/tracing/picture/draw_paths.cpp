#include "apps/tracing/picture/draw_paths.hpp"

#include <fmt/core.h>

#include <codims/text.hpp>

#include "apps/tracing/picture/legend.hpp"
#include "apps/tracing/picture/path_painter.hpp"
#include "apps/tracing/programs/column_names.hpp"
#include "apps/tracing/programs/flow_source.hpp"
#include "apps/tracing/programs/programs.hpp"
#include "apps/tracing/programs/tally.hpp"

namespace codims::tracing {
namespace {

// The wave that a split has just begun, as a split of its own.
class CurrentWave final : public Split {
 public:
  explicit CurrentWave(Split& whole) : whole_(whole) {}

  bool next_wave() override { return !std::exchange(started_, true); }
  OperatorPtr next_task() override { return whole_.next_task(); }

 private:
  Split& whole_;
  bool started_ = false;
};

Expr value_to_colour_by(const Plan& paths, const std::string& name, const Expr& point,
                        Planner& planner) {
  if (const PlanColumn* column = paths.find_column(name)) {
    const Expr value = Expr::reference(*column);
    if (value.type == Type::vec3) return planner.bind_scalar("norm", {value});
    return planner.convert(value, value.type.is_number() ? Type::real : Type::text);
  }
  std::vector<std::string> choices{"speed"};
  for (const char* axis : {"x", "y", "z"}) {
    if (same_name(name, axis)) return planner.bind_scalar(axis, {point});
    choices.emplace_back(axis);
  }
  for (const PlanColumn& column : paths.columns) choices.push_back(column.name);
  const std::string others = suggest(name, choices);
  throw Error(ErrorKind::query, fmt::format("the paths have no column \"{}\" to colour by", name),
              "trace(..., sample => name) makes a field of the flow a column" +
                  (others.empty() ? "" : "; " + others));
}

// Only the status that a trace gives is known to mark a particle's last row.
Expr may_go_on(const Plan& paths, Planner& planner) {
  const PlanColumn* status = paths.find_column("status");
  if (status == nullptr) return Expr::constant(true);
  const Origin origin = find_origin(paths, status->id, planner.runtime().registry());
  const bool is_traced =
      comes_from(origin, "trace", "status") ||
      (comes_from(origin, "tally", "status") && origin.table->call.options.has("flow"));
  return is_traced ? planner.bind_scalar("is null", {Expr::reference(*status)})
                   : Expr::constant(true);
}

void bind_draw_paths(Plan& node, Planner& planner) {
  Plan& paths = node.inputs[0];
  Options& options = node.call.options;
  check_layout_options(options);
  if (!options.has("flow")) options.set("flow", flow_behind(paths, planner.runtime().registry()));
  if (!options.has("flow")) {
    throw Error(ErrorKind::query, "draw_paths needs the flow that the paths lie in",
                "add flow => 'path'");
  }
  if (!options.has("color")) options.set("color", "speed");
  const std::string color = options["color"].text();
  const bool by_speed = same_name(color, "speed") && paths.find_column(color) == nullptr;
  options.set("by_speed", by_speed);

  ColumnFinder finder(paths, planner);
  const std::optional<Expr> point = finder.take_point();
  const PlanColumn* id = finder.take({"partid"});
  const PlanColumn* time = finder.take({"time", "timeinstant"});
  if (!point || id == nullptr || (by_speed && time == nullptr)) {
    throw Error(ErrorKind::query,
                "draw_paths needs the columns part_id, point and, for the speed, time",
                "the columns are: " + finder.list());
  }
  const Outputs used{{"part_id", planner.convert(Expr::reference(*id), Type::integer)},
                     {"point", *point},
                     {"value", by_speed ? finder.as_real(*time)
                                        : value_to_colour_by(paths, color, *point, planner)},
                     {"goes_on", may_go_on(paths, planner)}};
  paths = project(std::move(paths), used, planner);
  add_columns(node, planner, {{"picture", Type::handle_to(Image::handle_name)}});
  node.estimated_rows = 1;
}

Batch picture_of(const Plan& node, SplitPtr paths, Runtime& runtime) {
  const Options& options = node.call.options;
  const Hull hull = hull_of(*open_dataset(options, runtime)->geometry(0));
  const PictureLayout layout(hull, options);
  Sheet sheet(layout.width, layout.height);
  const Schema schema = PathPainter::schema_of_landmarks(node.inputs[0].schema());
  PathPainter painter(layout, hull, options["by_speed"].boolean(),
                      schema[PathPainter::value_input].type == Type::text);

  const SplitPtr landmarks = transform_batches(
      std::move(paths), [&](const Batch& rows) { return painter.draw_runs(rows); });
  while (landmarks->next_wave()) {
    CurrentWave wave(*landmarks);
    painter.join_runs(runtime.collect(wave, schema));
  }
  painter.finish(sheet, options["color"].text());
  draw_captions(sheet, layout, options.has("title") ? options["title"].text() : "", hull.bounds);
  return batch_of(node.schema(), {{sheet.image()}});
}

SplitPtr open_draw_paths(const Plan& node, std::vector<SplitPtr> inputs, Runtime& runtime) {
  return split_later([&node, &runtime, paths = std::make_shared<SplitPtr>(std::move(inputs[0]))] {
    return split_rows(picture_of(node, std::move(*paths), runtime));
  });
}

}  // namespace

void add_draw_paths(Registry& registry) {
  registry.add(TableProgram{
      {.name = "draw_paths",
       .options = {{"paths", {}, Option::required, Option::table},
                   {"flow", Type::text},
                   {"color", Type::text},
                   {"view", Type::vec3},
                   {"title", Type::text},
                   {"width", Type::integer},
                   {"height", Type::integer}},
       .traits = {.cost_per_row_ns = 100,
                  .division = Division::whole,
                  .summary = "One IMAGE of paths in the outline of their flow, with a legend.",
                  .site = Site::client}},
      bind_draw_paths,
      open_draw_paths});
}

}  // namespace codims::tracing
