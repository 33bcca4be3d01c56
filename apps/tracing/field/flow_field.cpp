#include "apps/tracing/field/flow_field.hpp"

#include <atomic>
#include <codims/error.hpp>

#include "apps/tracing/field/parallel.hpp"

namespace codims::tracing {
namespace {

constexpr std::size_t snapshot_budget = std::size_t{64} << 20;

Vec3 tuple_of(const Array& vectors, std::size_t point) {
  const float* v = reinterpret_cast<const float*>(vectors.data.get()) + point * vectors.components;
  return {v[0], v[1], v[2]};
}

// Files mark missing values with numbers such as 1e20 or 9.97e36, which no flow of this width has.
Array without_fill_values(const Array& velocities, double width) {
  const auto limit = static_cast<float>(std::clamp(1e10 * width, 1e15, 1e38));
  const auto is_fill = [limit](float value) { return std::abs(value) >= limit; };
  const std::span<const float> values = velocities.values<float>();
  std::atomic<bool> any = false;
  for_ranges(values.size(), 1 << 18, [&](std::size_t begin, std::size_t end) {
    constexpr std::size_t block = 64;  // of a fixed length, so that the compiler uses vectors
    int fills = 0;
    for (; begin + block <= end; begin += block) {
      for (std::size_t i = 0; i < block; ++i) fills |= is_fill(values[begin + i]) ? 1 : 0;
    }
    if (fills != 0 || std::any_of(values.data() + begin, values.data() + end, is_fill)) any = true;
  });
  if (!any) return velocities;
  const Buffer<float> marked(values.size());
  std::replace_copy_if(values.begin(), values.end(), marked.begin(), is_fill, NAN);
  return Array::of(marked, velocities.components);
}

}  // namespace

Vec3 Interval::at_point(std::size_t point, double time) const {
  return between(tuple_of(early, point), tuple_of(late, point), blend(time));
}

Vec3 Interval::at(const Stencil& stencil, double time) const {
  Vec3 velocity{};
  for (std::size_t i = 0; i < stencil.size; ++i) {
    velocity = velocity + stencil.weights[i] * at_point(stencil.points[i], time);
  }
  return velocity;
}

FlowField::FlowField(std::shared_ptr<const Dataset> dataset, FieldChoice field,
                     std::shared_ptr<const Domain> domain)
    : dataset_(std::move(dataset)),
      is_velocity_(field.is_velocity),
      values_(*dataset_, std::move(field), domain.get()),
      domain_(std::move(domain)) {
  // One long step samples three intervals, which have six snapshots.
  const std::size_t bytes = 4 * sizeof(float) * dataset_->geometry(0)->point_count();
  capacity_ = std::clamp<std::size_t>(snapshot_budget / bytes, 6, 16);
}

std::shared_ptr<FlowField::Slot> FlowField::slot_for(std::size_t snapshot) const {
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(slots_.begin(), slots_.end(),
                                  [&](const auto& slot) { return slot->snapshot == snapshot; });
  if (found != slots_.end()) {
    slots_.splice(slots_.begin(), slots_, found);
  } else {
    if (slots_.size() == capacity_) slots_.pop_back();
    slots_.emplace_front(std::make_shared<Slot>())->snapshot = snapshot;
  }
  return slots_.front();
}

Array FlowField::velocities(std::size_t snapshot) const {
  const std::shared_ptr<Slot> slot = slot_for(snapshot);
  const std::lock_guard lock(slot->reading);
  if (!slot->velocities.data) {
    in_isolation([&] {
      const Array values = domain_->arrange(values_.read(snapshot));
      slot->velocities = is_velocity_ ? without_fill_values(values, domain_->width()) : values;
    });
  }
  return slot->velocities;
}

Interval FlowField::interval(std::size_t index) const {
  const Timeline times = timeline();
  const Array early = velocities(index);
  if (times.steady()) return {early, early};
  return {early, velocities(index + 1), times[index], 1 / (times[index + 1] - times[index])};
}

Interval FlowField::interval_at(double time, double dt) const {
  return interval(timeline().steady() ? 0 : timeline().interval_at(time, dt));
}

void FlowField::preload(std::size_t first, std::size_t last) const {
  if (last - first >= capacity_) return;
  {
    // Otherwise a new snapshot could push out a wanted one that no thread has come to yet.
    const std::lock_guard lock(mutex_);
    std::stable_partition(slots_.begin(), slots_.end(), [&](const auto& slot) {
      return slot->snapshot >= first && slot->snapshot <= last;
    });
  }
  for_each_index(last - first + 1, 1, [&](std::size_t i) { velocities(first + i); });
}

void FlowField::sample(std::span<const Vec3> points, std::span<const double> times,
                       std::span<Vec3> velocities, std::span<Sample> outcomes) const {
  if (times.size() != points.size() || velocities.size() != points.size() ||
      outcomes.size() != points.size()) {
    throw Error(ErrorKind::internal, "a flow was sampled with spans of unequal length");
  }
  const Timeline snapshots = timeline();
  std::size_t held_index = SIZE_MAX;
  Interval held;
  for (std::size_t i = 0; i < points.size(); ++i) {
    velocities[i] = {};
    const CellIndex cell = domain_->find(points[i]);
    outcomes[i] = cell == no_cell              ? Sample::outside
                  : snapshots.covers(times[i]) ? Sample::found
                                               : Sample::out_of_time;
    if (outcomes[i] != Sample::found) continue;
    const std::size_t index = snapshots.steady() ? 0 : snapshots.interval_at(times[i], 1);
    if (index != std::exchange(held_index, index)) held = interval(index);
    velocities[i] = held.at(domain_->stencil(cell, points[i]), times[i]);
  }
}

}  // namespace codims::tracing
