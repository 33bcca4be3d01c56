#include "apps/tracing/programs/relation_mesh.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "apps/tracing/programs/flow_source.hpp"
#include "apps/tracing/programs/point_index.hpp"

namespace codims::tracing {
namespace {

[[noreturn]] void refuse(const std::string& fault, std::string hint = {}) {
  throw Error(ErrorKind::data, fault + " in flow(...)", std::move(hint));
}

std::string text_of(Vec3 point) { return fmt::format("({}, {}, {})", point.x, point.y, point.z); }

Array array_of(std::span<const Vec3> vectors) {
  const Buffer<double> values(3 * vectors.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = vectors[i / 3][i % 3];
  return Array::of(values, 3);
}

// Corners at the same position become one point.
std::shared_ptr<const Geometry> weld(std::span<const Vec3> positions) {
  const PointIndex index(positions);
  const Buffer<std::uint32_t> corners(positions.size());
  std::fill(corners.begin(), corners.end(), no_row);
  std::vector<Vec3> points;
  for (std::size_t i = 0; i < positions.size(); ++i) {
    if (corners[i] != no_row) continue;
    if (!is_finite(positions[i])) refuse(fmt::format("a corner is at {}", text_of(positions[i])));
    index.find(positions[i], 0, [&](Row same) { corners[same] = static_cast<Row>(points.size()); });
    points.push_back(positions[i]);
  }
  return tetrahedra(array_of(points), Array::of(corners));
}

std::shared_ptr<const Geometry> geometry_of_handles(std::span<const Handle> cells) {
  const std::shared_ptr<const Geometry>& first = cells[0].as<CellSet>().geometry();
  std::vector<bool> seen(first->cell_count());
  for (const Handle cell : cells) {
    if (cell.object == cells[0].object) seen[cell.part] = true;
  }
  if (cells.size() == seen.size() && std::find(seen.begin(), seen.end(), false) == seen.end()) {
    return first;
  }
  std::vector<Vec3> positions;
  positions.reserve(4 * cells.size());
  for (const Handle cell : cells) {
    const Geometry& geometry = *cell.as<CellSet>().geometry();
    const auto* mesh = std::get_if<Mesh>(&geometry.shape);
    if (mesh == nullptr) refuse("the cells of a uniform grid must be all of them and no others");
    const CellType type = kind_of_cell(mesh->cell_types.values<std::uint8_t>()[cell.part]).linear;
    if (type != CellType::tetrahedron) {
      refuse(fmt::format("a part of a mesh must have only tetrahedra, but there is a {}",
                         cell_type_name(type)));
    }
    for (const std::size_t corner : corners_of(geometry, cell.part)) {
      positions.push_back(geometry.point(corner));
    }
  }
  return weld(positions);
}

std::shared_ptr<const Geometry> geometry_of_positions(const Batch& cells) {
  std::vector<Vec3> positions(4 * cells.rows);
  for (std::size_t corner = 0; corner < 4; ++corner) {
    const std::span<const Vec3> column = cells[corner].values<Vec3>();
    for (std::size_t cell = 0; cell < cells.rows; ++cell)
      positions[4 * cell + corner] = column[cell];
  }
  return weld(positions);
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
    return array_of(velocities);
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
  std::vector<Vec3> points;
  const Buffer<std::uint32_t> corners(4 * cells.rows);
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const std::int64_t id = cells[i % 4].values<std::int64_t>()[i / 4];
    const auto found = by_id.find(id);
    if (found == by_id.end()) refuse(fmt::format("the corner {} of a cell has no velocity", id));
    if (found->second.point == no_row) {
      found->second.point = static_cast<Row>(points.size());
      points.push_back(positions[found->second.row]);
    }
    corners[i] = found->second.point;
  }
  Snapshots snapshots(tetrahedra(array_of(points), Array::of(corners)), rows);
  for (Row row = 0; row < ids.size(); ++row) {
    if (const Row point = by_id.at(ids[row]).point; point != no_row) snapshots.set(point, row);
  }
  return snapshots.finish();
}

}  // namespace

std::shared_ptr<const FlowData> dataset_of(const CellRows& cells, const VelocityRows& velocities) {
  if (cells.rows.empty()) refuse("there are no cells");
  if (cells.rows.rows >= no_row / 4) refuse("there are more than a billion cells");
  if (velocities.points.size() == 0) refuse("there are no velocities");
  if (cells.form == CellRows::ids) return match_by_id(cells.rows, velocities);
  return match_by_position(cells.form == CellRows::handles
                               ? geometry_of_handles(cells.rows[0].values<Handle>())
                               : geometry_of_positions(cells.rows),
                           velocities);
}

}  // namespace codims::tracing
