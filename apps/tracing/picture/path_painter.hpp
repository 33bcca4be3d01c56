#pragma once

#include <codims/batch.hpp>
#include <mutex>
#include <set>
#include <unordered_map>

#include "apps/tracing/picture/plot.hpp"

namespace codims::tracing {

// Draws rows of paths as they come, and keeps only the latest of each particle that may go on.
class PathPainter {
 public:
  enum Input : std::uint8_t { id_input, point_input, value_input, goes_on_input };

  // The value is the time for a colour by speed, and else a REAL or a TEXT to colour by.
  PathPainter(const PictureLayout& layout, const Hull& hull, bool by_speed, bool by_label);

  // Joins the rows that follow one another with one id, and returns the first and the last of each
  // such run. Called from several threads.
  Batch draw_runs(const Batch& rows);

  // Joins each run to the particle's run before. Takes what draw_runs gave, in order.
  void join_runs(const Batch& ends);

  void finish(Sheet& sheet, std::string_view value_name);

 private:
  struct Vertex {
    Vec3 point;
    double value;
  };
  struct Track {
    Vertex last;
    bool moved = false;
    const std::string* label = nullptr;
  };
  struct Range {
    float low = INFINITY;
    float high = -INFINITY;
  };

  Vertex vertex_at(const Batch& rows, std::size_t row) const;
  bool draw_run(const Batch& rows, std::size_t first, std::size_t last, Range& range);
  void stroke(std::int64_t id, Vec3 from, Vec3 to, double value, double width, Range& range);
  bool join(std::int64_t id, const Vertex& from, const Vertex& to, double distance, Range& range);
  // Makes a dot of a particle that never moved.
  void retire(std::int64_t id, const Track& track);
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
