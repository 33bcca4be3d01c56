#pragma once

#include "apps/tracing/field/flow_field.hpp"

namespace codims::tracing {

// A straight move from a point of `cell`, which takes `duration` from `time` on.
struct Move {
  CellIndex cell;
  Vec3 from;
  Vec3 to;
  double time;
  double duration;  // negative when tracing backward
};

struct Arrival {
  CellIndex cell;
  Vec3 point;
  double fraction = 1;     // of the duration; 0 if the move began on an outlet
  bool left = false;       // the point is where the move leaves the domain
  bool deflected = false;  // by a wall
  FaceIndex face = 0;      // through which it left
};

// Follows a move as far as the domain allows. It crosses seams between cells that share no
// points, slides along walls, and ends where the flow goes out through the boundary.
Arrival travel(const FlowField& flow, const Move& move);

// A path is curved, so the chord of a whole step misses the place and time at which it leaves.
// Returns better ones.
Arrival refine_exit(const FlowField& flow, const Move& move, Arrival exit);

}  // namespace codims::tracing
