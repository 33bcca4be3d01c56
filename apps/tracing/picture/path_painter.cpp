#include "apps/tracing/picture/path_painter.hpp"

#include <fmt/format.h>

#include <bit>
#include <codims/text.hpp>

#include "apps/tracing/field/scramble.hpp"
#include "apps/tracing/picture/legend.hpp"

namespace codims::tracing {
namespace {

// In pixels. Steps are gathered into strokes of the first length, and one shorter than the second,
// such as the rest of a step that a wall has cut, tells no speed.
constexpr double usual_stroke = 2;
constexpr double shortest_stroke = 1e-4;

constexpr double line_width_in_em = 0.07;
constexpr double dot_width_in_em = 0.22;

// Stands for the particle until its label is known, which may be only at its last row.
std::uint32_t mark_of_particle(std::int64_t id) {
  return static_cast<std::uint32_t>(id) ^ static_cast<std::uint32_t>(scrambled(id >> 32));
}

}  // namespace

PathPainter::PathPainter(const PictureLayout& layout, const Hull& hull, bool by_speed,
                         bool by_label)
    : layout_(layout), plot_(layout, hull), by_speed_(by_speed), by_label_(by_label) {}

PathPainter::Vertex PathPainter::vertex_at(const Batch& rows, std::size_t row) const {
  const Column& values = rows[value_input];
  return {rows[point_input].values<Vec3>()[row],
          by_label_ || values.is_null(row) ? NAN : values.values<double>()[row]};
}

void PathPainter::stroke(std::int64_t id, Vec3 from, Vec3 to, double value, double width,
                         Range& range) {
  const auto shown = static_cast<float>(value);
  if (std::isfinite(shown)) range = {std::min(range.low, shown), std::max(range.high, shown)};
  plot_.stroke(layout_.project(from), layout_.project(to), width * layout_.em, id,
               by_label_ ? mark_of_particle(id) : std::bit_cast<std::uint32_t>(shown));
}

bool PathPainter::join(std::int64_t id, const Vertex& from, const Vertex& to, double distance,
                       Range& range) {
  if (!(distance * layout_.scale > shortest_stroke)) return false;
  if (by_speed_) {
    stroke(id, from.point, to.point, distance / std::abs(to.value - from.value), line_width_in_em,
           range);
  } else {
    const Vec3 middle = between(from.point, to.point, 0.5);
    stroke(id, from.point, middle, from.value, line_width_in_em, range);
    stroke(id, middle, to.point, to.value, line_width_in_em, range);
  }
  return true;
}

bool PathPainter::draw_run(const Batch& rows, std::size_t first, std::size_t last, Range& range) {
  const std::span<const Vec3> points = rows[point_input].values<Vec3>();
  const std::int64_t id = rows[id_input].values<std::int64_t>()[first];
  bool moved = false;
  double distance = 0;
  Vertex from = vertex_at(rows, first);
  for (std::size_t row = first + 1; row <= last; ++row) {
    distance += length(points[row] - points[row - 1]);
    if (distance * layout_.scale < usual_stroke && row < last) continue;
    const Vertex to = vertex_at(rows, row);
    moved |= join(id, from, to, distance, range);
    from = to;
    distance = 0;
  }
  return moved;
}

Batch PathPainter::draw_runs(const Batch& rows) {
  const std::span<const std::int64_t> ids = rows[id_input].values<std::int64_t>();
  const auto is_whole = [&](Row row) {
    return !rows[id_input].is_null(row) && !rows[point_input].is_null(row);
  };
  std::vector<Row> ends;
  std::vector<std::int64_t> moved;
  Range range;
  for (Row last = 0; last < rows.rows; ++last) {
    if (!is_whole(last)) continue;
    const Row first = last;
    while (last + 1 < rows.rows && is_whole(last + 1) && ids[last + 1] == ids[first]) ++last;
    ends.insert(ends.end(), {first, last});
    moved.insert(moved.end(), 2, draw_run(rows, first, last, range) ? 1 : 0);
  }
  Batch result = rows.take(ends);
  result.columns.push_back(Column::of<std::int64_t>(moved));
  const std::lock_guard lock(mutex_);
  range_ = {std::min(range_.low, range.low), std::max(range_.high, range.high)};
  return result;
}

void PathPainter::join_runs(const Batch& ends) {
  for (std::size_t row = 0; row < ends.rows; row += 2) {
    const std::int64_t id = ends[id_input].values<std::int64_t>()[row];
    const Vertex first = vertex_at(ends, row);
    Track& track = tracks_.try_emplace(id, Track{first}).first->second;
    track.moved |= join(id, track.last, first, length(first.point - track.last.point), range_);
    track.moved |= ends.columns.back().values<std::int64_t>()[row] != 0;
    track.last = vertex_at(ends, row + 1);
    if (by_label_ && !ends[value_input].is_null(row + 1)) {
      const std::string_view label = ends[value_input].values<std::string_view>()[row + 1];
      track.label = label.empty() ? nullptr : &*texts_.emplace(label).first;
    }
    if (ends[goes_on_input].values<bool>()[row + 1]) continue;
    retire(id, track);
    tracks_.erase(id);
  }
}

void PathPainter::retire(std::int64_t id, const Track& track) {
  if (track.label != nullptr) label_of_mark_[mark_of_particle(id)] = track.label;
  if (track.moved) return;
  stroke(id, track.last.point, track.last.point, by_speed_ ? NAN : track.last.value,
         dot_width_in_em, range_);
}

void PathPainter::finish_labels(Sheet& sheet, std::string_view value_name) {
  std::set<std::string_view> distinct;
  for (const auto& entry : label_of_mark_) distinct.insert(*entry.second);
  const std::vector<std::string> labels(distinct.begin(), distinct.end());
  plot_.paint(sheet, [&](std::uint32_t mark) {
    const auto found = label_of_mark_.find(mark);
    if (found == label_of_mark_.end()) return no_value_colour;
    return label_colour(std::lower_bound(labels.begin(), labels.end(), *found->second) -
                        labels.begin());
  });
  draw_label_legend(sheet, layout_, value_name, labels);
}

void PathPainter::finish(Sheet& sheet, std::string_view value_name) {
  for (const auto& [id, track] : tracks_) retire(id, track);
  if (by_label_) return finish_labels(sheet, value_name);
  // A speed that differs only by rounding is one speed.
  if (by_speed_ && range_.high > range_.low && range_.high - range_.low < 1e-4F * range_.high) {
    const std::string rounded = fmt::format("{:.4g}", range_.high);
    range_.low = range_.high = static_cast<float>(parse_real(rounded).value());
  }
  plot_.paint(sheet, [&](std::uint32_t mark) {
    return ramp_colour(std::bit_cast<float>(mark), range_.low, range_.high);
  });
  draw_ramp_legend(sheet, layout_, value_name, range_.low, range_.high);
}

}  // namespace codims::tracing
