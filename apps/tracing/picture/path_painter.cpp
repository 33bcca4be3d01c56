#include "apps/tracing/picture/path_painter.hpp"

#include <fmt/format.h>

#include <bit>
#include <codims/text.hpp>

#include "apps/tracing/field/scramble.hpp"
#include "apps/tracing/picture/legend.hpp"

namespace codims::tracing {
namespace {

// In pixels. A stroke shorter than the second, such as the rest of a step that a wall has cut,
// tells no speed.
constexpr double box_side = 3;
constexpr double shortest_stroke = 1e-4;

constexpr double line_width_in_em = 0.07;
constexpr double dot_width_in_em = 0.22;

// The rows that draw_runs gives for each run, and the columns that it adds to the inputs.
enum Landmark : std::uint8_t { first_row, first_corner, last_corner, last_row, landmarks_per_run };
enum Measure : std::uint8_t { distance_column = PathPainter::goes_on_input + 1, drawn_column };
enum Drawn : std::uint8_t { no_corner, no_stroke, strokes };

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

// The sum has no bits for a fraction, which rounds it without a call to the library.
Vec3 PathPainter::box_of(Vec3 point) const {
  constexpr double whole = 0x1.8p52;
  return layout_.scale / box_side * point + Vec3{whole, whole, whole};
}

PathPainter::Run PathPainter::draw_run(const Batch& rows, Row first, Row last, Range& range) {
  const std::span<const Vec3> points = rows[point_input].values<Vec3>();
  const std::int64_t id = rows[id_input].values<std::int64_t>()[first];
  Run run{first, first, first, last};
  for (Row row = first + 1; row <= last; ++row) {
    run.tail += length(points[row] - points[row - 1]);
    if (box_of(points[row]) == box_of(points[row - 1])) continue;
    if (run.first_corner == first) {
      run.first_corner = row;
      run.head = run.tail;
    } else {
      run.moved |=
          join(id, vertex_at(rows, run.last_corner), vertex_at(rows, row), run.tail, range);
    }
    run.last_corner = row;
    run.tail = 0;
  }
  return run;
}

Schema PathPainter::schema_of_landmarks(Schema inputs) {
  inputs.insert(inputs.end(), {{"distance", Type::real}, {"drawn", Type::integer}});
  return inputs;
}

Batch PathPainter::draw_runs(const Batch& rows) {
  const std::span<const std::int64_t> ids = rows[id_input].values<std::int64_t>();
  const auto is_whole = [&](Row row) {
    return !rows[id_input].is_null(row) && !rows[point_input].is_null(row);
  };
  std::vector<Row> landmarks;
  std::vector<double> distances;
  std::vector<std::int64_t> drawn;
  Range range;
  for (Row last = 0; last < rows.rows; ++last) {
    if (!is_whole(last)) continue;
    const Row first = last;
    while (last + 1 < rows.rows && is_whole(last + 1) && ids[last + 1] == ids[first]) ++last;
    const Run run = draw_run(rows, first, last, range);
    landmarks.insert(landmarks.end(), {first, run.first_corner, run.last_corner, last});
    distances.insert(distances.end(), {0, run.head, 0, run.tail});
    const Drawn between_corners = run.moved ? strokes : no_stroke;
    drawn.insert(drawn.end(), landmarks_per_run,
                 run.first_corner == first ? no_corner : between_corners);
  }
  Batch result = rows.take(landmarks);
  result.columns.push_back(Column::of<double>(distances));
  result.columns.push_back(Column::of<std::int64_t>(drawn));
  const std::lock_guard lock(mutex_);
  range_ = {std::min(range_.low, range.low), std::max(range_.high, range.high)};
  return result;
}

void PathPainter::join_runs(const Batch& landmarks) {
  for (std::size_t run = 0; run < landmarks.rows; run += landmarks_per_run) {
    const std::int64_t id = landmarks[id_input].values<std::int64_t>()[run];
    const std::span<const double> distances = landmarks[distance_column].values<double>();
    const Vertex first = vertex_at(landmarks, run + first_row);
    Track& track = tracks_.try_emplace(id, Track{first, first}).first->second;
    const auto go_to = [&](Landmark landmark, double distance) {
      track.last = vertex_at(landmarks, run + landmark);
      track.distance += distance;
    };

    const Vec3 before = track.last.point;
    go_to(first_row, length(first.point - before));
    if (box_of(first.point) != box_of(before)) turn_corner(id, track);
    if (const auto drawn = landmarks[drawn_column].values<std::int64_t>()[run];
        drawn != no_corner) {
      go_to(first_corner, distances[run + first_corner]);
      turn_corner(id, track);
      track.corner = vertex_at(landmarks, run + last_corner);
      track.moved |= drawn == strokes;
    }
    go_to(last_row, distances[run + last_row]);

    const std::size_t last = run + last_row;
    if (by_label_ && !landmarks[value_input].is_null(last)) {
      const std::string_view label = landmarks[value_input].values<std::string_view>()[last];
      track.label = label.empty() ? nullptr : &*texts_.emplace(label).first;
    }
    if (landmarks[goes_on_input].values<bool>()[last]) continue;
    retire(id, track);
    tracks_.erase(id);
  }
}

void PathPainter::turn_corner(std::int64_t id, Track& track) {
  track.moved |= join(id, track.corner, track.last, track.distance, range_);
  track.corner = track.last;
  track.distance = 0;
}

void PathPainter::retire(std::int64_t id, Track& track) {
  turn_corner(id, track);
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
  for (auto& [id, track] : tracks_) retire(id, track);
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
