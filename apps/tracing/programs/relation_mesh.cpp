#include "apps/tracing/programs/relation_mesh.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "apps/tracing/programs/flow_source.hpp"
#include "apps/tracing/programs/mesh_builder.hpp"
#include "apps/tracing/programs/point_index.hpp"

namespace codims::tracing {
namespace {

[[noreturn]] void refuse(const std::string& fault, std::string hint = {}) {
  throw Error(ErrorKind::data, fault + " in flow(...)", std::move(hint));
}

std::string text_of(Vec3 point) { return fmt::format("({}, {}, {})", point.x, point.y, point.z); }

std::shared_ptr<const Geometry> geometry_of_handles(std::span<const Handle> cells) {
  const std::shared_ptr<const Geometry>& first = cells[0].as<CellSet>().geometry();
  std::vector<bool> seen(first->cell_count());
  for (const Handle cell : cells) {
    if (cell.object == cells[0].object) seen[cell.part] = true;
  }
  if (cells.size() == seen.size() && std::find(seen.begin(), seen.end(), false) == seen.end()) {
    return first;
  }
  MeshBuilder mesh;
  for (const Handle cell : cells) mesh.copy_cell(*cell.as<CellSet>().geometry(), cell.part);
  mesh.join_points();
  return mesh.finish();
}

// `point_of` gives the number of the point that a column holds in a row.
template <class PointOf>
void add_cells(const Batch& cells, MeshBuilder& mesh, const PointOf& point_of) {
  const CellType type = type_with_corners(cells.columns.size()).value();
  std::vector<std::uint32_t> corners(cells.columns.size());
  for (std::size_t cell = 0; cell < cells.rows; ++cell) {
    for (std::size_t i = 0; i < corners.size(); ++i) corners[i] = point_of(cells[i], cell);
    mesh.add_cell(type, corners);
  }
}

std::shared_ptr<const Geometry> geometry_of_positions(const Batch& cells) {
  MeshBuilder mesh;
  add_cells(cells, mesh, [&](const Column& corners, std::size_t cell) {
    return mesh.add_point(corners.values<Vec3>()[cell]);
  });
  mesh.join_points();
  return mesh.finish();
}

// Collects the velocity of each point at each time, and checks that there is exactly one.
class Snapshots {
 public:
  Snapshots(std::shared_ptr<const Geometry> geometry, const VelocityRows& rows)
      : geometry_(std::move(geometry)),
        count_(geometry_->point_count()),
        row_times_(rows.times.values<double>()),
        row_velocities_(rows.velocities.values<Vec3>()) {
    std::unique_copy(row_times_.begin(), row_times_.end(), std::back_inserter(times_));
    for (const double time : times_) {
      if (!std::isfinite(time)) refuse(fmt::format("a velocity has the time {}", time));
    }
    std::sort(times_.begin(), times_.end());
    times_.erase(std::unique(times_.begin(), times_.end()), times_.end());
    rows_.resize(times_.size());
  }

  void set(std::size_t point, Row row) {
    const double time = row_times_[row];
    rows_[std::lower_bound(times_.begin(), times_.end(), time) - times_.begin()].push_back(
        {static_cast<Row>(point), row});
  }

  std::shared_ptr<const FlowData> finish() {
    std::vector<Array> arrays;
    arrays.reserve(times_.size());
    for (std::size_t snapshot = 0; snapshot < times_.size(); ++snapshot) {
      arrays.push_back(gather(snapshot));
    }
    return std::make_shared<FlowData>(geometry_, times_, std::move(arrays));
  }

 private:
  struct Entry {
    Row point;
    Row row;
  };

  Array gather(std::size_t snapshot) {
    const auto refuse_point = [&](std::size_t point, std::string_view fault) {
      refuse(fmt::format("the point {} has {} at time {}", text_of(geometry_->point(point)), fault,
                         times_[snapshot]),
             "each corner of a cell needs one velocity at each time");
    };
    std::vector<Vec3> velocities(count_);
    std::vector<bool> known(count_);
    for (const Entry entry : std::exchange(rows_[snapshot], {})) {
      const Vec3 velocity = row_velocities_[entry.row];
      if (known[entry.point] && is_finite(velocity) && velocities[entry.point] != velocity) {
        refuse_point(entry.point, "two different velocities");
      }
      velocities[entry.point] = velocity;
      known[entry.point] = true;
    }
    if (const auto gap = std::find(known.begin(), known.end(), false); gap != known.end()) {
      refuse_point(gap - known.begin(), "no velocity");
    }
    return array_of_vectors(velocities);
  }

  std::shared_ptr<const Geometry> geometry_;
  std::size_t count_;
  std::span<const double> row_times_;
  std::span<const Vec3> row_velocities_;
  std::vector<double> times_;
  std::vector<std::vector<Entry>> rows_;  // for each time
};

std::shared_ptr<const FlowData> match_by_position(const std::shared_ptr<const Geometry>& geometry,
                                                  const VelocityRows& rows) {
  std::vector<Vec3> points(geometry->point_count());
  for (std::size_t i = 0; i < points.size(); ++i) points[i] = geometry->point(i);
  const PointIndex index(points);
  Snapshots snapshots(geometry, rows);
  const std::span<const Vec3> positions = rows.points.values<Vec3>();
  for (Row row = 0; row < positions.size(); ++row) {
    index.find(positions[row], 0, [&](Row point) { snapshots.set(point, row); });
  }
  return snapshots.finish();
}

std::shared_ptr<const FlowData> match_by_id(const Batch& cells, const VelocityRows& rows) {
  const std::span<const std::int64_t> ids = rows.ids.values<std::int64_t>();
  const std::span<const Vec3> positions = rows.points.values<Vec3>();
  struct Known {
    Row row;
    Row point = no_row;  // until a cell uses it
  };
  std::unordered_map<std::int64_t, Known> by_id;
  for (Row row = 0; row < ids.size(); ++row) {
    const Row first = by_id.try_emplace(ids[row], Known{row}).first->second.row;
    if (first != row && positions[first] != positions[row]) {
      refuse(fmt::format("the point {} is in two places", ids[row]),
             "tracing needs the same mesh at all times");
    }
  }
  MeshBuilder mesh;
  add_cells(cells, mesh, [&](const Column& corners, std::size_t cell) {
    const std::int64_t id = corners.values<std::int64_t>()[cell];
    const auto found = by_id.find(id);
    if (found == by_id.end()) refuse(fmt::format("the corner {} of a cell has no velocity", id));
    Known& known = found->second;
    if (known.point == no_row) known.point = mesh.add_point(positions[known.row]);
    return known.point;
  });
  Snapshots snapshots(mesh.finish(), rows);
  for (Row row = 0; row < ids.size(); ++row) {
    if (const Row point = by_id.at(ids[row]).point; point != no_row) snapshots.set(point, row);
  }
  return snapshots.finish();
}

}  // namespace

std::optional<CellType> type_with_corners(std::size_t corners) {
  switch (corners) {
    case 3: return CellType::triangle;
    case 4: return CellType::tetrahedron;
    case 5: return CellType::pyramid;
    case 6: return CellType::wedge;
    case 8: return CellType::hexahedron;
    default: return std::nullopt;
  }
}

std::shared_ptr<const FlowData> dataset_of(const CellRows& cells, const VelocityRows& velocities) {
  if (cells.rows.empty()) refuse("there are no cells");
  if (velocities.points.size() == 0) refuse("there are no velocities");
  if (cells.form == CellRows::ids) return match_by_id(cells.rows, velocities);
  return match_by_position(cells.form == CellRows::handles
                               ? geometry_of_handles(cells.rows[0].values<Handle>())
                               : geometry_of_positions(cells.rows),
                           velocities);
}

}  // namespace codims::tracing
