#include <fmt/core.h>

#include "apps/tracing/programs/column_names.hpp"
#include "apps/tracing/programs/flow_source.hpp"
#include "apps/tracing/programs/programs.hpp"
#include "apps/tracing/programs/relation_mesh.hpp"

// flow(...) reads its relations while it is bound, as binding opens a file: the programs that take
// it need its times and its cells to plan their own work.
namespace codims::tracing {
namespace {

Batch read_all(Plan relation, const Outputs& outputs, std::string_view option, Planner& planner) {
  const Plan wanted = project(std::move(relation), outputs, planner);
  Batch rows = planner.runtime().evaluate(wanted, planner);
  for (std::size_t column = 0; column < rows.columns.size(); ++column) {
    const std::span<const bool> nulls = rows[column].nulls();
    if (const auto null = std::find(nulls.begin(), nulls.end(), true); null != nulls.end()) {
      throw Error(ErrorKind::data,
                  fmt::format("row {} of the {} of flow(...) has no {}", null - nulls.begin() + 1,
                              option, wanted.columns[column].name));
    }
  }
  return rows;
}

// Takes the corners with a stem and the marks from `first` on, such as p0, p1, p2, p3.
std::pair<CellRows::Form, Outputs> take_corners(ColumnFinder& finder, const std::string& stem,
                                                char first, Planner& planner) {
  Outputs positions;
  Outputs ids;
  for (char mark = first; mark < first + 9; ++mark) {
    const std::string name = stem + mark;
    if (std::optional<Expr> position = finder.take_vector({name})) {
      positions.emplace_back(name, std::move(*position));
    } else if (const PlanColumn* id = finder.take({name})) {
      ids.emplace_back(name, planner.convert(Expr::reference(*id), Type::integer));
    } else {
      break;
    }
  }
  if (ids.empty()) return {CellRows::positions, positions};
  return {CellRows::ids, positions.empty() ? ids : Outputs()};
}

std::pair<CellRows::Form, Outputs> find_corners(const Plan& cells, Planner& planner) {
  for (const PlanColumn& column : cells.columns) {
    if (column.type == CellSet::type()) {
      return {CellRows::handles, {{"cell", Expr::reference(column)}}};
    }
  }
  for (const std::string stem : {"p", "v", "n", "point", "vertex", "node", "corner", ""}) {
    // Corners that were taken from 0 are not there to be taken from 1.
    ColumnFinder finder(cells, planner);
    for (const char first : std::string_view(stem.empty() ? "a" : "01")) {
      auto corners = take_corners(finder, stem, first, planner);
      if (type_with_corners(corners.second.size())) return corners;
    }
  }
  throw Error(ErrorKind::query,
              "the cells of flow(...) need a column from cells(...), or 3, 4, 5, 6 or 8 corners "
              "p0, p1, p2, ... that are point ids or positions",
              "the columns are: " + ColumnFinder(cells, planner).list(), cells.range);
}

VelocityRows read_velocity_rows(Plan relation, bool needs_ids, Planner& planner) {
  ColumnFinder finder(relation, planner);
  const auto lacks = [&](std::string_view what) {
    return Error(ErrorKind::query, fmt::format("the velocities of flow(...) need {}", what),
                 "the columns are: " + finder.list(), relation.range);
  };
  std::optional<Expr> point = finder.take_point();
  if (!point) throw lacks("a column point, or x, y and z");
  std::optional<Expr> velocity = finder.take_velocity();
  if (!velocity) throw lacks("a column velocity, or vx, vy and vz");
  const PlanColumn* time = finder.take_time();
  Outputs outputs{{"point", *point},
                  {"time", time != nullptr ? finder.as_real(*time) : Expr::constant(0.0)},
                  {"velocity", *velocity}};
  if (needs_ids) {
    const PlanColumn* id = finder.take({"pointid", "vertexid", "nodeid", "id", "vertex", "node"});
    if (id == nullptr) throw lacks("a column point_id, since the cells name their corners by id");
    outputs.emplace_back("point_id", planner.convert(Expr::reference(*id), Type::integer));
  }
  const Batch rows = read_all(std::move(relation), outputs, "velocities", planner);
  return {rows[0], rows[1], rows[2], needs_ids ? rows[3] : Column()};
}

void bind_relation_flow(Plan& node, Planner& planner) {
  auto [form, corners] = find_corners(node.inputs[0], planner);
  const VelocityRows velocities =
      read_velocity_rows(std::move(node.inputs[1]), form == CellRows::ids, planner);
  const CellRows cells{form, read_all(std::move(node.inputs[0]), corners, "cells", planner)};
  const Value flow = dataset_of(cells, velocities);
  node = {.kind = Plan::Kind::values,
          .columns = {planner.new_column({"flow", flow.type()})},
          .expressions = {Expr::constant(flow)},
          .count = 1,
          .estimated_rows = 1,
          .range = node.range};
}

}  // namespace

void add_relation_flow(Registry& registry) {
  registry.add(HandleType{FlowData::handle_name, FlowData::decode});
  registry.add(TableProgram{
      {.name = "flow",
       .options = {{"cells", {}, Option::required, Option::table},
                   {"velocities", {}, Option::required, Option::table}},
       .traits = {.division = Division::whole,
                  .summary =
                      "A flow made from relations, which stands wherever a flow's path can."}},
      bind_relation_flow});
}

}  // namespace codims::tracing
