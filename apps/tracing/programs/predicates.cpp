#include "apps/tracing/programs/flow_source.hpp"
#include "apps/tracing/programs/point_index.hpp"
#include "apps/tracing/programs/programs.hpp"

namespace codims::tracing {
namespace {

constexpr std::int64_t no_id = -1;

std::int64_t id_of_cell_at(const Domain& domain, Vec3 point) {
  const CellIndex cell = domain.find(point);
  return cell == no_cell ? no_id : domain.id_in_file(cell);
}

Kernel create_contains(const Expr& /*call*/, Runtime& runtime) {
  return [&runtime](const Batch& in) {
    const std::span<const Vec3> points = in[0].values<Vec3>();
    const std::span<const Handle> cells = in[1].values<Handle>();
    Column result(Type::boolean, in.rows);
    const std::span<bool> out = result.writable<bool>();
    std::shared_ptr<const Domain> domain;
    std::int64_t id = no_id;
    for (std::size_t row = 0; row < in.rows; ++row) {
      const bool new_mesh = row == 0 || cells[row].object != cells[row - 1].object;
      if (new_mesh) domain = open_domain(cells[row].as<CellSet>(), runtime);
      if (new_mesh || points[row] != points[row - 1]) id = id_of_cell_at(*domain, points[row]);
      out[row] = cells[row].part == id;
    }
    return result;
  };
}

JoinIndex index_contains(const Batch& indexed, const Expr& /*call*/, Runtime& runtime) {
  struct RowsOfMesh {
    const Object* cells;
    std::shared_ptr<const Domain> domain;
    Groups rows_by_id;
  };
  std::vector<RowsOfMesh> meshes;
  const std::span<const Handle> handles = indexed[0].values<Handle>();
  for (const Handle handle : handles) {
    const auto is_its = [&](const RowsOfMesh& mesh) { return mesh.cells == handle.object; };
    if (std::any_of(meshes.begin(), meshes.end(), is_its)) continue;
    const auto& cells = handle.as<CellSet>();
    const auto id_of = [&](std::size_t row) {
      return static_cast<std::size_t>(handles[row].object == &cells ? handles[row].part : no_id);
    };
    meshes.push_back({&cells, open_domain(cells, runtime),
                      Groups(handles.size(), cells.geometry()->cell_count(), id_of)});
  }
  return [meshes = std::move(meshes)](const Batch& probe, Matches& out) {
    const std::span<const Vec3> points = probe[0].values<Vec3>();
    for (Row row = 0; row < points.size(); ++row) {
      for (const RowsOfMesh& mesh : meshes) {
        const std::int64_t id = id_of_cell_at(*mesh.domain, points[row]);
        if (id == no_id) continue;
        for (const Row match : mesh.rows_by_id[id]) {
          out.probe_rows.push_back(row);
          out.indexed_rows.push_back(match);
        }
      }
    }
  };
}

// The time of the point's row becomes a fourth argument. The option "flow" names the flow whose
// snapshots count, unless the rows have no times.
Type bind_matches(Binding& binding) {
  const Origin point = binding.origin(1);
  const bool from_velocities = comes_from(point, "velocities", "point");
  const Origin source = from_velocities ? point : binding.origin(0);
  const std::optional<Expr> time = binding.sibling(1, "time_instant");
  // Without times, the point fills the place, so that the index reads only the point's relation.
  binding.arguments().push_back(time ? binding.planner().convert(*time, Type::real)
                                     : binding.arguments()[1]);
  if (!time || !(from_velocities || comes_from(source, "cells", "tetrahedron"))) {
    return Type::boolean;
  }
  const Value flow = source.table->call.options["flow"];
  if (from_velocities && !comes_from(binding.origin(3), "velocities", "time_instant")) {
    throw Error(ErrorKind::query, "matches needs the times of velocities(...) unchanged",
                "build a flow with other times by flow(cells => query, velocities => query)");
  }
  binding.options().set("flow", flow);
  return Type::boolean;
}

// Which snapshots' rows match a time.
class SnapshotRule {
 public:
  SnapshotRule(const Expr& call, Runtime& runtime) {
    if (call.call.options.has("flow")) times_ = open_dataset(call.call.options, runtime)->times();
  }

  bool takes_all() const { return times_.size() < 2; }

  // The times of the two snapshots around a time, or none outside the flow's time.
  std::span<const double> around(double time) const {
    const Timeline timeline(times_);
    if (!timeline.covers(time)) return {};
    return std::span(times_).subspan(timeline.interval_at(time, -1), 2);
  }

 private:
  std::vector<double> times_;
};

// Visits each distinct position among a cell's corners.
template <class Visit>
void for_each_vertex(Handle cell, const Visit& visit) {
  const Geometry& geometry = *static_cast<const CellSet*>(cell.object)->geometry();
  std::vector<Vec3> seen;
  const Corners corners = corners_of(geometry, cell.part);
  seen.reserve(corners.size());
  for (const std::size_t corner : corners) {
    const Vec3 vertex = geometry.point(corner);
    if (std::find(seen.begin(), seen.end(), vertex) == seen.end()) visit(seen.emplace_back(vertex));
  }
}

Kernel create_matches(const Expr& call, Runtime& runtime) {
  return [rule = SnapshotRule(call, runtime)](const Batch& in) {
    const std::span<const Handle> cells = in[0].values<Handle>();
    const std::span<const Vec3> points = in[1].values<Vec3>();
    Column result(Type::boolean, in.rows);
    const std::span<bool> out = result.writable<bool>();
    for (std::size_t row = 0; row < in.rows; ++row) {
      out[row] = false;
      for_each_vertex(cells[row], [&](Vec3 vertex) { out[row] |= vertex == points[row]; });
      if (!out[row] || rule.takes_all()) continue;
      const std::span<const double> times = rule.around(in[2].values<double>()[row]);
      out[row] = std::find(times.begin(), times.end(), in[3].values<double>()[row]) != times.end();
    }
    return result;
  };
}

JoinIndex index_matches(const Batch& indexed, const Expr& call, Runtime& runtime) {
  const SnapshotRule rule(call, runtime);
  const PointIndex index(indexed[0].values<Vec3>(), rule.takes_all() ? std::span<const double>()
                                                                     : indexed[1].values<double>());
  return [rule, index, borrowed = indexed](const Batch& probe, Matches& out) {
    static constexpr std::array<double, 1> any_time{};
    const std::span<const Handle> cells = probe[0].values<Handle>();
    const std::span<const double> times = probe[1].values<double>();
    for (Row row = 0; row < cells.size(); ++row) {
      const std::span<const double> snapshots =
          rule.takes_all() ? any_time : rule.around(times[row]);
      for_each_vertex(cells[row], [&](Vec3 vertex) {
        for (const double time : snapshots) {
          index.find(vertex, time, [&](Row match) { out.indexed_rows.push_back(match); });
        }
      });
      out.probe_rows.resize(out.indexed_rows.size(), row);
    }
  };
}

}  // namespace

void add_predicates(Registry& registry) {
  registry.add(ScalarProgram{
      {.name = "contains",
       .arguments = {{"point", Type::vec3}, {"cell", CellSet::type()}},
       .traits = {.cost_per_row_ns = 400,
                  .summary = "True for exactly one cell of a flow if the point is inside it."}},
      Type::boolean,
      {},
      create_contains,
      JoinIndexing{{1}, 1, index_contains}});
  registry.add(ScalarProgram{
      {.name = "matches",
       .arguments = {{"cell", CellSet::type()}, {"point", Type::vec3}, {"time", Type::real}},
       .traits = {.cost_per_row_ns = 100,
                  .summary = "True for the cell's vertices, in the snapshots around the time."}},
      Type::boolean,
      bind_matches,
      create_matches,
      JoinIndexing{{1, 3}, 8, index_matches}});
}

}  // namespace codims::tracing
