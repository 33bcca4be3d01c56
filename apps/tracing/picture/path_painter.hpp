#pragma once

#include <codims/batch.hpp>
#include <mutex>
#include <set>
#include <unordered_map>

#include "apps/tracing/picture/plot.hpp"

namespace codims::tracing {

// Draws rows of paths as they come, and keeps only the latest of each particle that may go on.
// Short steps are gathered into strokes. One ends, at a corner, wherever a row lies in another box
// of a fine lattice than the row before, so the picture does not depend on how rows are batched.
class PathPainter {
 public:
  enum Input : std::uint8_t { id_input, point_input, value_input, goes_on_input };

  // The value is the time for a colour by speed, and else a REAL or a TEXT to colour by.
  PathPainter(const PictureLayout& layout, const Hull& hull, bool by_speed, bool by_label);

  // Draws the strokes that lie within a run of rows with one id, and returns the run's landmarks.
  // Called from several threads.
  Batch draw_runs(const Batch& rows);
  static Schema schema_of_landmarks(Schema inputs);

  // Draws the strokes that reach from one run into another. Takes what draw_runs gave, in order.
  void join_runs(const Batch& landmarks);

  void finish(Sheet& sheet, std::string_view value_name);

 private:
  struct Vertex {
    Vec3 point;
    double value;
  };
  struct Track {
    Vertex corner;  // where the stroke began that is not drawn yet
    Vertex last;
    double distance = 0;  // between these, along the path
    bool moved = false;
    const std::string* label = nullptr;
  };
  struct Range {
    float low = INFINITY;
    float high = -INFINITY;
  };
  struct Run {
    Row first;
    Row first_corner;  // `first` if there is none
    Row last_corner;
    Row last;
    double head = 0;  // the distance to the first corner
    double tail = 0;  // and from the last
    bool moved = false;
  };

  Vertex vertex_at(const Batch& rows, std::size_t row) const;
  Vec3 box_of(Vec3 point) const;
  Run draw_run(const Batch& rows, Row first, Row last, Range& range);
  void stroke(std::int64_t id, Vec3 from, Vec3 to, double value, double width, Range& range);
  bool join(std::int64_t id, const Vertex& from, const Vertex& to, double distance, Range& range);
  void turn_corner(std::int64_t id, Track& track);
  // Draws the last stroke, or a dot for a particle that never moved.
  void retire(std::int64_t id, Track& track);
  void finish_labels(Sheet& sheet, std::string_view value_name);

  const PictureLayout& layout_;
  Plot plot_;
  bool by_speed_;
  bool by_label_;
  std::unordered_map<std::int64_t, Track> tracks_;
  std::set<std::string, std::less<>> texts_;
  std::unordered_map<std::uint32_t, const std::string*> label_of_mark_;
  std::mutex mutex_;
  Range range_;
};

}  // namespace codims::tracing
