#include "apps/tracing/field/brick.hpp"

#include <bit>

#include "apps/tracing/field/face_joining.hpp"
#include "apps/tracing/field/scramble.hpp"

namespace codims::tracing {
namespace {

constexpr int max_newton_steps = 20;

// A collapsed edge or an apex has no tangent planes, so they are taken this far inside.
constexpr double inset = 1e-7;

// For each form and side, its corners. A side of fewer than four repeats some, and one that the
// form lacks is a single point.
const auto side_corners = [] {
  std::array<std::array<std::array<std::uint8_t, 4>, 6>, Brick::form_count> all{};
  for (std::size_t form = 0; form < all.size(); ++form) {
    for (std::size_t side = 0; side < 6; ++side) {
      unsigned rest = Brick{.form = static_cast<Brick::Form>(form)}.corners_on(side);
      for (std::uint8_t& corner : all[form][side]) {
        corner = rest == 0 ? all[form][side][0] : std::countr_zero(rest);
        rest &= rest - 1;
      }
    }
  }
  return all;
}();

}  // namespace

std::array<std::uint64_t, 6> Brick::face_marks() const {
  std::array<std::uint64_t, 8> each;
  std::transform(corners.begin(), corners.end(), each.begin(), scrambled);
  const std::uint64_t fewest = flat() ? 2 : 3;
  std::array<std::uint64_t, 6> marks;
#pragma GCC unroll 6
  for (std::size_t side = 0; side < 6; ++side) {
    const std::array<std::uint8_t, 4>& at = side_corners[form][side];
    const auto [a, b, c, d] = std::array{each[at[0]], each[at[1]], each[at[2]], each[at[3]]};
    const auto differ = [](std::uint64_t x, std::uint64_t y) -> std::uint64_t { return x != y; };
    const std::uint64_t new_b = differ(b, a);
    const std::uint64_t new_c = differ(c, a) & differ(c, b);
    const std::uint64_t new_d = differ(d, a) & differ(d, b) & differ(d, c);
    marks[side] = 1 + new_b + new_c + new_d < fewest ? 0 : a + new_b * b + new_c * c + new_d * d;
  }
  return marks;
}

void join_bricks(std::span<Brick> bricks) {
  join_faces(bricks);
  for_each_index(bricks.size(), 8192, [&](std::size_t i) {
    for (const std::size_t side : {4, 5}) {
      if (bricks[i].corners_on(side) == 0) bricks[i].neighbours[side] = bricks[i].neighbours[3];
    }
  });
}

BrickMap::BrickMap(const Brick& brick, const std::array<Vec3, 8>& corners, Vec3 depth_axis)
    : brick_(brick), slant_(slant_of(brick.form)), corners_(corners) {
  for (const std::size_t k : {0, 4}) {
    terms_[k] = corners[k] - corners[0];
    terms_[k + 1] = corners[k + 1] - corners[k];
    terms_[k + 2] = corners[k + 2] - corners[k];
    terms_[k + 3] = corners[k + 3] - corners[k + 2] - terms_[k + 1];
  }
  for (std::size_t k = 0; k < 4; ++k) terms_[k + 4] = terms_[k + 4] - terms_[k];
  if (slant_.y != 0) terms_[3] = terms_[7] = {};
  if (slant_.z != 0) terms_[5] = terms_[6] = {};
  terms_[4] = terms_[4] + depth_axis;
}

Vec3 BrickMap::centre() const {
  const double share = 1 / (1 + dot(slant_, slant_));
  return {share, share, slant_.z == 0 ? 0.5 : share};
}

std::array<Vec3, 3> BrickMap::tangents(Vec3 coordinates) const {
  const auto [r, s, t] = coordinates;
  const Vec3 twist = terms_[3] + t * terms_[7];
  return {terms_[1] + t * terms_[5] + s * twist, terms_[2] + t * terms_[6] + r * twist,
          terms_[4] + r * terms_[5] + s * (terms_[6] + r * terms_[7])};
}

Sides<6> BrickMap::sides_at(Vec3 coordinates) const {
  const auto [r, s, t] = coordinates;
  const auto layer = [&, r = r, s = s](std::size_t k) {
    return terms_[k] + r * terms_[k + 1] + s * (terms_[k + 2] + r * terms_[k + 3]);
  };
  const Vec3 place = layer(0) + t * layer(4);
  const auto [a, b, c] = tangents(between(coordinates, centre(), inset));
  const std::array<Vec3, 3> gradients = gradients_of(a, b, c);

  Sides<6> sides{corners_[0], {}, {}};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    sides.depths[axis] = coordinates[axis] - dot(gradients[axis], place);
    sides.gradients[axis] = gradients[axis];
    sides.depths[axis + 3] = 1 - sides.depths[axis];
    sides.gradients[axis + 3] = -1 * gradients[axis];
  }
  sides.depths[3] -= slant_.y * sides.depths[1] + slant_.z * sides.depths[2];
  sides.gradients[3] = sides.gradients[3] - (slant_.y * gradients[1] + slant_.z * gradients[2]);
  for (const std::size_t side : {2, 4, 5}) {
    if (brick_.corners_on(side) != 0) continue;
    sides.depths[side] = 0.5;
    sides.gradients[side] = {};
  }
  return sides;
}

Vec3 BrickMap::coordinates(const Sides<6>& sides, Vec3 point) const {
  const auto along = [&](std::size_t axis) {
    const double depth = sides.depth(axis, point);
    return depth > 0 ? std::min(depth, 1.0) : 0;
  };
  const Vec3 at{along(0), along(1), along(2)};
  const double sum = dot(slant_, at);
  if (sum <= 1) return at;
  return {at.x / sum, at.y / sum, slant_.z == 0 ? at.z : at.z / sum};
}

BrickMap::Search BrickMap::search(Vec3 point, Vec3 guess) const {
  for (int step = 1;; ++step) {
    const Sides<6> sides = sides_at(guess);
    const Vec3 better = coordinates(sides, point);
    double outside = 0;
    for (std::size_t side = 0; side < 6; ++side) {
      outside = std::max(outside, -sides.depth(side, point));
    }
    // A point that is well outside needs less care.
    const bool settled = brick_.form == Brick::simplex ||
                         largest_component(better - guess) < 1e-6 + std::min(0.1 * outside, 0.01);
    if (settled || step == max_newton_steps) return {sides, settled && outside <= cell_slack};
    guess = better;
  }
}

Vec3 BrickMap::toward_corner(std::size_t corner, double share) const {
  return between(centre(), Brick::place_of(corner), share);
}

bool BrickMap::is_folded() const {
  unsigned signs = 0;
  for (std::size_t corner = 0; corner < 8; ++corner) {
    const auto [a, b, c] = tangents(toward_corner(corner, 0.999));
    signs |= dot(a, cross(b, c)) > 0 ? 1 : 2;
  }
  return signs == 3;
}

bool BrickMap::is_beyond_corners(const Sides<6>& sides, Vec3 point) const {
  for (std::size_t side = 0; side < 6; ++side) {
    const double depth = sides.depth(side, point) + 1e-3;
    if (std::all_of(corners_.begin(), corners_.end(),
                    [&](Vec3 corner) { return sides.depth(side, corner) > depth; })) {
      return true;
    }
  }
  return false;
}

Sides<6> BrickMap::sides_near(Vec3 point) const {
  const Search first = search(point, centre());
  if (first.found || is_beyond_corners(first.sides, point) || !is_folded()) return first.sides;
  for (std::size_t corner = 0; corner < 8; ++corner) {
    const Search again = search(point, toward_corner(corner, 0.7));
    if (again.found) return again.sides;
  }
  return first.sides;
}

std::array<double, 8> BrickMap::weights(Vec3 coordinates) const {
  const auto [r, s, t] = coordinates;
  if (brick_.form == Brick::simplex) return {1 - r - s - t, r, s, 0, t, 0, 0, 0};
  const double both = slant_.y == 0 ? r * s : 0;
  const std::array<double, 4> layer{1 - r - s + both, r - both, s - both, both};
  const double upper = brick_.flat() ? 0 : t;
  std::array<double, 8> all;
  for (std::size_t i = 0; i < 8; ++i) all[i] = layer[i % 4] * (i < 4 ? 1 - upper : upper);
  return all;
}

}  // namespace codims::tracing
