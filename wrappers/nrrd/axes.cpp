#include "wrappers/nrrd/axes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace codims::nrrd {
namespace {

enum class Role : std::uint8_t { none, components, space, time, undecided };

constexpr std::array<Vec3, 3> unit_axes = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

using Kind = AxisFields::Kind;

Vec3 in_space(const SpaceVector& vector) { return {vector[0], vector[1], vector[2]}; }

Role declared_role(const SpaceFields& space, const AxisFields& axis) {
  if (axis.kind == Kind::time) return Role::time;
  if (axis.direction) {
    const bool along_time = space.dimension == 4 && in_space(*axis.direction) == Vec3{};
    return along_time ? Role::time : Role::space;
  }
  if (axis.kind == Kind::space) return Role::space;
  if (axis.kind == Kind::domain) return Role::undecided;
  if (axis.size == 1) return Role::none;
  return axis.kind == Kind::list ? Role::undecided : Role::components;
}

// Where the header leaves it open, a short first axis holds components, the next three are space,
// and one more is time.
std::vector<Role> roles_of(const SpaceFields& space) {
  const std::vector<AxisFields>& axes = space.axes;
  std::vector<Role> roles;
  roles.reserve(axes.size());
  for (const AxisFields& axis : axes) roles.push_back(declared_role(space, axis));
  const auto count = [&](Role role) { return std::count(roles.begin(), roles.end(), role); };
  const bool oriented = std::any_of(
      axes.begin(), axes.end(), [&](const AxisFields& axis) { return axis.direction.has_value(); });
  constexpr std::size_t most_components = 4;
  for (std::size_t i = 0; i < roles.size(); ++i) {
    if (roles[i] != Role::undecided) continue;
    const bool may_be_space = !oriented && axes[i].kind != Kind::list && count(Role::space) < 3;
    const std::ptrdiff_t spare = count(Role::space) + count(Role::undecided) - 3;
    const bool leads = i == 0 && count(Role::components) == 0 &&
                       (axes[0].size <= most_components || spare + count(Role::time) > 1);
    if (leads && (spare > 0 || !may_be_space))
      roles[i] = Role::components;
    else if (may_be_space)
      roles[i] = Role::space;
    else
      roles[i] = axes[i].size == 1 ? Role::none : Role::time;
  }
  return roles;
}

// The position of the first sample along an axis without a direction, and the step to the next.
std::array<double, 2> samples_along(const AxisFields& axis) {
  const bool on_nodes = axis.centre == AxisFields::Centre::node;
  double step = axis.spacing;
  if (!std::isfinite(step)) {
    step = (axis.max - axis.min) / static_cast<double>(on_nodes ? axis.size - 1 : axis.size);
  }
  if (!std::isfinite(step) || step == 0) step = 1;
  const bool in_cells = axis.centre == AxisFields::Centre::cell ||
                        (!on_nodes && !std::isfinite(axis.spacing) && std::isfinite(axis.max));
  if (!std::isfinite(axis.min)) return {0, step};
  return {axis.min + (in_cells ? step / 2 : 0), step};
}

void place_space_axis(const AxisFields& axis, std::size_t index, VolumeLayout& header) {
  UniformGrid& grid = header.grid;
  grid.size[index] = axis.size;
  if (axis.direction) {
    grid.axes[index] = in_space(*axis.direction);
    if (grid.axes[index] == Vec3{}) bad_file(header.path, "a space direction has no length");
    return;
  }
  const auto [first, step] = samples_along(axis);
  grid.axes[index] = step * unit_axes[index];
  grid.origin = grid.origin + first * unit_axes[index];
}

void place_time_axis(const SpaceFields& space, const AxisFields& axis, VolumeLayout& header) {
  auto [first, step] = samples_along(axis);
  if (axis.direction && space.dimension == 4) {
    first = space.origin[3];
    step = (*axis.direction)[3];
  }
  if (axis.size > 1 && !(first + step > first)) {
    bad_file(header.path, fmt::format("time must run forward, but its step is {}", step));
  }
  header.first_time = first;
  header.time_step = step;
}

Vec3 unit_normal(Vec3 a, Vec3 b) {
  const Vec3 normal{a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
  const double length = std::hypot(normal.x, normal.y, normal.z);
  return length > 0 ? (1 / length) * normal : unit_axes[2];
}

}  // namespace

void interpret_axes(const SpaceFields& space, VolumeLayout& header) {
  const std::vector<Role> roles = roles_of(space);
  const auto count = [&](Role role) { return std::count(roles.begin(), roles.end(), role); };
  if (count(Role::space) > 3 || count(Role::components) > 1 || count(Role::time) > 1) {
    bad_file(header.path, fmt::format("its {} axes do not form a volume", space.axes.size()),
             "a volume has up to three axes of space, one of components and one of time; the "
             "field \"kinds\" says which is which");
  }
  header.grid = {{1, 1, 1}, in_space(space.origin), unit_axes};
  std::size_t stride = 1;
  std::size_t spatial = 0;
  for (std::size_t i = 0; i < roles.size(); ++i) {
    const Axis axis{space.axes[i].size, stride};
    stride = declared_product(header.path, stride, axis.size);
    if (roles[i] == Role::components) {
      header.components = axis;
    } else if (roles[i] == Role::time) {
      header.time = axis;
      place_time_axis(space, space.axes[i], header);
    } else if (roles[i] == Role::space) {
      header.space[spatial] = axis;
      place_space_axis(space.axes[i], spatial++, header);
    }
  }
  header.bytes = declared_product(header.path, stride, scalar_size(header.type));
  if (spatial == 2) header.grid.axes[2] = unit_normal(header.grid.axes[0], header.grid.axes[1]);

  if (header.components.size == 3 && space.measurement_frame.size() >= 3) {
    std::array<Vec3, 3> frame{};
    for (std::size_t i = 0; i < 3; ++i) frame[i] = in_space(space.measurement_frame[i]);
    if (frame != unit_axes) header.vector_frame = frame;
  }
}

}  // namespace codims::nrrd
