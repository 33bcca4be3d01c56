#pragma once

#include <codims/dataset.hpp>
#include <codims/flow.hpp>
#include <list>
#include <memory>
#include <mutex>

#include "apps/tracing/field/domain.hpp"
#include "apps/tracing/field/point_values.hpp"
#include "apps/tracing/field/timeline.hpp"

namespace codims::tracing {

// The velocity between two snapshots, which stay in memory while this is held. Those of a steady
// flow are the same.
struct Interval {
  Array early;  // as Domain::arrange gives them
  Array late;
  double begin = 0;
  double rate = 0;  // 1 over the duration

  double blend(double time) const { return (time - begin) * rate; }
  Vec3 at_point(std::size_t point, double time) const;
  Vec3 at(const Stencil& stencil, double time) const;
};

// A field of a data set on its indexed cells, most often the velocity. It keeps the snapshots used
// last.
class FlowField final : public Flow {
 public:
  FlowField(std::shared_ptr<const Dataset> dataset, FieldChoice field,
            std::shared_ptr<const Domain> domain);

  std::span<const double> times() const override { return dataset_->times(); }
  void sample(std::span<const Vec3> points, std::span<const double> times,
              std::span<Vec3> velocities, std::span<Sample> outcomes) const override;

  const Domain& domain() const { return *domain_; }
  Timeline timeline() const { return Timeline(times()); }

  Interval interval(std::size_t index) const;
  Interval interval_at(double time, double dt) const;

  // How many snapshots are kept.
  std::size_t capacity() const { return capacity_; }

  // Reads the snapshots from `first` to `last` on all threads, if there is room to keep them.
  void preload(std::size_t first, std::size_t last) const;

  // As Domain::arrange gives them.
  Array velocities(std::size_t snapshot) const;

 private:
  struct Slot {
    std::size_t snapshot = 0;
    std::mutex reading;
    Array velocities;
  };

  std::shared_ptr<Slot> slot_for(std::size_t snapshot) const;

  std::shared_ptr<const Dataset> dataset_;
  bool is_velocity_;
  PointValues values_;
  std::shared_ptr<const Domain> domain_;
  std::size_t capacity_;
  mutable std::mutex mutex_;
  mutable std::list<std::shared_ptr<Slot>> slots_;  // the one used last comes first
};

}  // namespace codims::tracing
