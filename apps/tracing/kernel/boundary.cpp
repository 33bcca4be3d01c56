#include "apps/tracing/kernel/boundary.hpp"

namespace codims::tracing {
namespace {

// How far beyond a face to look for more cells, as a share of the cell's height.
constexpr double seam_width = 1e-4;

constexpr int max_legs = 32;

// What the flow does at the corners of the boundary face that a leg has reached.
class FaceFlow {
 public:
  FaceFlow(const FlowField& flow, const Leg& leg, Vec3 point, double time, double direction)
      : domain_(flow.domain()), leg_(leg), stencil_(domain_.stencil(leg.cell, point)) {
    const Interval interval = flow.interval_at(time, direction);
    for (std::size_t i = 0; i < stencil_.size; ++i) {
      velocities_[i] = std::copysign(1.0, direction) * interval.at_point(stencil_.points[i], time);
      noise_ = std::max(noise_, least_outflow * length(velocities_[i]));
    }
  }

  bool sealed() const {
    for (std::size_t i = 0; i < stencil_.size; ++i) {
      if (crosses(i)) return false;
    }
    return true;
  }

  bool flows_out() const {
    double outflow = 0;
    for (std::size_t i = 0; i < stencil_.size; ++i) {
      if (crosses(i) && !follows_curve(i)) {
        outflow += stencil_.weights[i] * dot(velocities_[i], leg_.normal);
      }
    }
    return outflow > 0;
  }

 private:
  bool crosses(std::size_t i) const {
    return (leg_.corners >> i & 1) != 0 && std::abs(dot(velocities_[i], leg_.normal)) > noise_;
  }

  // Flow along a curved wall points out of some of the flat faces around a corner and into others.
  bool follows_curve(std::size_t i) const {
    const Vec3 velocity = velocities_[i];
    const double through = dot(velocity, leg_.normal);
    if (through * through > (1 - smooth_cosine * smooth_cosine) * dot(velocity, velocity)) {
      return false;
    }
    const std::vector<Vec3> normals = domain_.normals_around(stencil_.points[i]);
    return std::any_of(normals.begin(), normals.end(), [&](Vec3 normal) {
      return dot(normal, leg_.normal) > smooth_cosine &&
             std::copysign(1.0, through) * dot(velocity, normal) <= noise_;
    });
  }

  const Domain& domain_;
  const Leg& leg_;
  Stencil stencil_;
  std::array<Vec3, 8> velocities_;
  double noise_ = 0;
};

// Where the mesh goes on, on the other side of a face that has no neighbour.
Arrival cell_beyond(const Domain& domain, const Leg& leg, Vec3 point, Vec3 heading) {
  const auto probe = [&](double share, Vec3 direction) {
    const Vec3 there = point + (share * leg.height + 2 * domain.tolerance()) * direction;
    const CellIndex cell = domain.find_strictly(there);
    return Arrival{cell == leg.cell ? no_cell : cell, there};
  };
  for (const Vec3 direction : {unit(heading), leg.normal}) {
    if (const Arrival near = probe(seam_width, direction); near.cell != no_cell) return near;
  }
  Arrival nearest = probe(widest_gap, leg.normal);
  for (double share = widest_gap / 2; nearest.cell != no_cell && share > seam_width; share /= 2) {
    const Arrival nearer = probe(share, leg.normal);
    if (nearer.cell == no_cell) break;
    nearest = nearer;
  }
  return nearest;
}

// Cells that are folded over their neighbours turn a walk back, so it is taken up beyond them, up
// to `reach` of the way on. Returns the reach for the next walk: a short line is not led astray, so
// that ends at the nearest point that was found to be outside.
double leap(const Domain& domain, Arrival& at, Vec3 to, double reach) {
  double share = std::min(reach, 2 * domain.width() / length(to - at.point));
  for (int halvings = 0; halvings < 12; ++halvings, share /= 2) {
    const Vec3 point = between(at.point, to, share);
    if (const CellIndex cell = domain.find_strictly(point); cell != no_cell) {
      at = {cell, point, at.fraction + (1 - at.fraction) * share, false, at.deflected};
      return halvings == 0 ? 1 : share / (1 - share);
    }
  }
  return 2 * share;
}

// Where a move that hit a wall at `contact` goes instead. It keeps half of its distance from the
// wall, since a particle that landed on a wall at rest would never get away again.
Vec3 along_wall(const Leg& leg, Vec3 from, Vec3 contact, Vec3 to) {
  const double clearance = std::max(0.5 * dot(contact - from, leg.normal), cell_slack * leg.height);
  return to - (dot(to - contact, leg.normal) + clearance) * leg.normal;
}

// For a point that counts as on the leg's face, but may be off it by the slack.
Vec3 onto_face(const Domain& domain, const Leg& leg, Vec3 point) {
  const Vec3 across = seam_width * leg.height * leg.normal;
  const Leg crossing = domain.walk(leg.cell, point - across, point + across);
  if (crossing.end != Leg::at_boundary || crossing.face != leg.face) return point;
  return point + (2 * crossing.fraction - 1) * across;
}

}  // namespace

Arrival travel(const FlowField& flow, const Move& move) {
  const Domain& domain = flow.domain();
  Arrival at{move.cell, move.from, 0};
  Vec3 to = move.to;
  double reach = 1;
  FaceIndex stopped_by = -1;
  for (int legs = 0; legs < max_legs; ++legs) {
    const Vec3 from = at.point;
    const double tried = std::exchange(reach, 1);
    Leg leg = domain.walk(at.cell, from, tried == 1 ? to : between(from, to, tried));
    leg.fraction *= tried;
    if (leg.end == Leg::arrived && tried == 1) return {leg.cell, to, 1, false, at.deflected};
    at.cell = leg.cell;
    at.point = between(from, to, leg.fraction);
    at.fraction += (1 - at.fraction) * leg.fraction;
    if (leg.end == Leg::arrived) continue;
    const double time = move.time + at.fraction * move.duration;
    if (leg.end == Leg::unfinished) {
      // A fold beside a wall counts as that wall, and it is not worth a search for its exact place.
      if (leg.corners != 0 && FaceFlow(flow, leg, from, time, move.duration).sealed()) {
        if (std::exchange(at.deflected, true)) return {at.cell, from, 1, false, true};
        to = along_wall(leg, from, from, to);
        continue;
      }
      reach = leap(domain, at, to, tried);
      if (reach * length(to - at.point) <= domain.tolerance()) break;
      continue;
    }

    const FaceFlow face(flow, leg, at.point, time, move.duration);
    const Arrival beyond =
        face.sealed() ? Arrival{no_cell, {}} : cell_beyond(domain, leg, at.point, to - from);
    if (beyond.cell != no_cell) {
      at.cell = beyond.cell;
      // A move that ends in the gap would be sent back.
      if (dot(to - beyond.point, leg.normal) < 0 && domain.find(to) == no_cell) {
        at.point = beyond.point;
        to = to + dot(beyond.point - to, leg.normal) * leg.normal;
      }
    } else if (face.flows_out()) {
      at.left = true;
      at.face = leg.face;
      if (length(at.point - move.from) <= cell_slack * leg.height) {
        at.fraction = 0;
        at.point = onto_face(domain, leg, move.from);
      }
      return at;
    } else {
      const Vec3 blocked = std::exchange(to, along_wall(leg, from, at.point, to));
      at.deflected = true;
      // At the tip of a fold, a wall also stops what runs along it.
      if (leg.fraction == 0 && length(to - blocked) < 2 * cell_slack * leg.height &&
          std::exchange(stopped_by, leg.face) == leg.face) {
        break;
      }
    }
  }
  if (const CellIndex cell = domain.find(to); cell != no_cell) return {cell, to};
  return {at.cell, at.point, 1, false, true};
}

Arrival refine_exit(const FlowField& flow, const Move& move, Arrival exit) {
  if (exit.deflected) return exit;
  const Domain& domain = flow.domain();
  const auto velocity = [&](CellIndex cell, Vec3 point, double elapsed) {
    const double time = move.time + elapsed;
    return flow.interval_at(time, move.duration).at(domain.stencil(cell, point), time);
  };
  const Vec3 first = velocity(move.cell, move.from, 0);

  // Aim again with the mean velocity up to the exit, by Simpson's rule on a cubic path.
  for (int round = 0; round < 3 && exit.fraction > 0; ++round) {
    const double elapsed = exit.fraction * move.duration;
    const Vec3 last = velocity(exit.cell, exit.point, elapsed);
    const Vec3 halfway = between(move.from, exit.point, 0.5) + (elapsed / 8) * (first - last);
    const Vec3 middle =
        velocity(domain.walk(move.cell, move.from, halfway).cell, halfway, elapsed / 2);
    const Vec3 to = move.from + (move.duration / 6) * (first + 4 * middle + last);
    if (!is_finite(to)) break;
    const Leg leg = domain.walk(move.cell, move.from, to);
    if (leg.end != Leg::at_boundary) break;
    const Vec3 point = between(move.from, to, leg.fraction);
    // Another cell's face may be a wall or a seam.
    if (leg.cell != exit.cell) {
      const Arrival other = travel(flow, {move.cell, move.from, to, move.time, move.duration});
      if (!other.left || other.point != point) break;
    }
    exit = {leg.cell, point, leg.fraction, true, false, leg.face};
  }
  return exit;
}

}  // namespace codims::tracing
