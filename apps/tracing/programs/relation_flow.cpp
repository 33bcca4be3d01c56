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

// Corners named like p0 to p3, or v1 to v4, or a to d.
std::vector<std::array<std::string, 4>> corner_names() {
  std::vector<std::array<std::string, 4>> names{{"a", "b", "c", "d"}};
  for (const char* stem : {"p", "v", "n", "point", "vertex", "node", "corner"}) {
    for (const int first : {0, 1}) {
      std::array<std::string, 4>& set = names.emplace_back();
      for (int i = 0; i < 4; ++i) set[i] = stem + std::to_string(first + i);
    }
  }
  return names;
}

std::pair<CellRows::Form, Outputs> find_corners(const Plan& cells, Planner& planner) {
  for (const PlanColumn& column : cells.columns) {
    if (column.type == CellSet::type()) {
      return {CellRows::handles, {{"cell", Expr::reference(column)}}};
    }
  }
  for (const std::array<std::string, 4>& names : corner_names()) {
    ColumnFinder finder(cells, planner);
    Outputs positions;
    Outputs ids;
    for (const std::string& name : names) {
      if (std::optional<Expr> position = finder.take_vector({name})) {
        positions.emplace_back(name, std::move(*position));
      } else if (const PlanColumn* id = finder.take({name})) {
        ids.emplace_back(name, planner.convert(Expr::reference(*id), Type::integer));
      }
    }
    // A fifth corner means cells of another kind.
    const auto has_corner = [&](std::string name, int shift) {
      name.back() = static_cast<char>(name.back() + shift);
      return finder.take({name}) != nullptr || finder.take_vector({name});
    };
    if (has_corner(names.front(), -1) || has_corner(names.back(), 1)) continue;
    if (positions.size() == 4) return {CellRows::positions, positions};
    if (ids.size() == 4) return {CellRows::ids, ids};
  }
  throw Error(ErrorKind::query,
              "the cells of flow(...) need a column from cells(...), or exactly four corners "
              "p0, p1, p2, p3 that are point ids or positions",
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
