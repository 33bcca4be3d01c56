#pragma once

#include <optional>

#include "apps/tracing/field/domain.hpp"

namespace codims::tracing {

inline constexpr std::uint32_t no_neighbour = UINT32_MAX;

// The sides of a cell as planes: for a curved side, the plane that touches it near some point.
// A point's depth behind a side is in shares of the cell's height, and negative outside.
template <std::size_t count>
struct Sides {
  using Neighbours = std::array<std::uint32_t, count>;

  struct Exit {
    std::size_t side;
    double fraction;
  };

  Vec3 origin;
  std::array<double, count> depths;  // of the origin
  std::array<Vec3, count> gradients;

  double depth(std::size_t side, Vec3 point) const {
    return depths[side] + dot(gradients[side], point - origin);
  }
  double height(std::size_t side) const { return 1 / length(gradients[side]); }
  Vec3 normal(std::size_t side) const { return -height(side) * gradients[side]; }

  // Nothing if the point is outside by more than `distance`.
  std::optional<double> least_depth(Vec3 point, double distance) const {
    double least = Box::far;
    for (std::size_t side = 0; side < count; ++side) {
      const double here = depth(side, point);
      if (!(here >= -1e-12 || here * height(side) >= -distance)) return std::nullopt;
      least = std::min(least, here);
    }
    return least;
  }

  // Nothing if the line ends in the cell. Where it leaves through an edge or a point, several
  // sides tie. Inner sides go first, and among them the choice varies, so that a walk cannot
  // circle for ever.
  std::optional<Exit> exit(const Line& line, const Neighbours& neighbours) const {
    std::optional<Exit> best;
    double best_rank = Box::far;
    for (std::uint32_t turn = 0; turn < count; ++turn) {
      const std::size_t side = (turn + (line.idle_hops * 0x9e3779b9 >> 24)) % count;
      const double end = depth(side, line.to);
      if (!(end < -cell_slack)) continue;
      const double ahead = std::max(depth(side, line.from), 0.0);
      const double fraction = std::max(line.reached, ahead / (ahead - end));
      const double rank = fraction + (neighbours[side] == no_neighbour ? 2e-9 : 0);
      if (rank < best_rank - 1e-9) {
        best = {side, fraction};
        best_rank = rank;
      }
    }
    return best;
  }

  Leg leg_through(CellIndex cell, Exit way, const Neighbours& neighbours, unsigned corners) const {
    if (neighbours[way.side] != no_neighbour) {
      return {Leg::unfinished, neighbours[way.side], way.fraction};
    }
    return {Leg::at_boundary, cell,    way.fraction,           normal(way.side),
            height(way.side), corners, face_of(cell, way.side)};
  }
};

}  // namespace codims::tracing
