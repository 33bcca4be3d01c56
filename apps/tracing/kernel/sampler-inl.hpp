#if defined(CODIMS_TRACING_SAMPLER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CODIMS_TRACING_SAMPLER_INL
#undef CODIMS_TRACING_SAMPLER_INL
#else
#define CODIMS_TRACING_SAMPLER_INL
#endif

#include <bit>
#include <span>
#include <vector>

#include "apps/tracing/field/flow_field.hpp"
#include "apps/tracing/kernel/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::tracing::HWY_NAMESPACE {

// Samples a flow for every lane of a packet. Each lane keeps the shape and the velocities of its
// cell, so most samples touch no other memory. Lanes whose samples stray from their cells are
// listed, and then walk to their new cells together, which overlaps their cache misses.
template <class CellLanes, bool unsteady>
class Sampler : public CellLanes {
 public:
  Sampler(const FlowField& flow, double dt)
      : CellLanes(static_cast<const typename CellLanes::Cells&>(flow.domain())),
        flow_(flow),
        dt_(dt) {
    if constexpr (!unsteady) periods_.front().hold(flow, 0, dt);
  }

  // The velocities at the samples of a vector's worth of consecutive lanes.
  HWY_INLINE Vector velocity(std::size_t lane) const {
    const Vector weights = hn::Load(wide, this->weights[lane]);
    const Vector early = CellLanes::interpolate(velocities_[0], lane, weights);
    if constexpr (unsteady) {
      const Vector late = CellLanes::interpolate(velocities_[1], lane, weights);
      return hn::MulAdd(hn::Load(wide, blend_[lane]), hn::Sub(late, early), early);
    }
    return early;
  }

  // Follows the samples of the first `count` lanes to their new offsets. Returns the lanes that
  // could not walk there, which must then be placed.
  HWY_INLINE std::span<const Lane> follow(std::size_t count) {
    const std::size_t strays = list_strays(count, strays_, [&](std::size_t lane) {
      const Vector weights = this->weigh(
          lane, hn::Add(hn::Load(wide, this->local[lane]), hn::Load(wide, this->offset[lane])));
      hn::Store(weights, wide, this->weights[lane]);
      return weights;
    });
    return {lost_.data(), strays == 0 ? 0 : chase(strays)};
  }

  // Puts a lane's sample at a point that is known to be in `cell`. The lane's state is then the
  // same as if it had walked there.
  void place(Lane lane, CellIndex cell, Vec3 point) {
    this->put(lane, cell);
    this->offset.set(lane, point - this->position.get(lane));
    std::array<Lane, lanes_per_vector> copies;
    copies.fill(lane);
    const Vector weights = this->enter(copies.data());
    scatter(weights, this->weights, copies.data());
    if (!hn::AllTrue(wide, CellLanes::within(weights))) {
      this->weights.set(lane, this->exact_weights(lane, point));
    }
    read_velocities(lane);
  }

  HWY_INLINE void set_time(Lane lane, double time) {
    if constexpr (unsteady) {
      if (HWY_UNLIKELY(!period_[lane] || !period_[lane]->covers(time))) change_period(lane, time);
      const auto blend = static_cast<float>(period_[lane]->interval.blend(time));
      hn::Store(hn::Set(narrow, blend), narrow, blend_[lane]);
    }
  }

  // Lets go of the lane's snapshots.
  void vacate(Lane lane) {
    if constexpr (unsteady) {
      if (Period* period = std::exchange(period_[lane], nullptr); period && --period->users == 0) {
        *period = {};
      }
    }
  }

 private:
  // A walk that is longer than this may be going in circles.
  static constexpr int max_hops = 32;
  static constexpr std::size_t snapshots = unsteady ? 2 : 1;

  // An interval that lanes are in, with the times that belong to it.
  struct Period {
    Interval interval;
    std::array<const float*, 2> fields{};
    double first = Box::far;
    double last = -Box::far;
    std::size_t users = 0;

    bool covers(double time) const { return time >= first && time <= last; }

    void hold(const FlowField& flow, std::size_t index, double dt) {
      interval = flow.interval(index);
      fields = {interval.early.values<float>().data(), interval.late.values<float>().data()};
      std::tie(first, last) = flow.timeline().times_in(index, dt);
    }
  };

  // Lists the numbers below `count` whose weights, which come a vector at a time, are outside.
  // They are first gathered as bits, since a store whose address depends on a long computation
  // would hold up the loads of the next one.
  template <class WeightsOf>
  static HWY_INLINE std::size_t list_strays(std::size_t count, LaneList& list,
                                            const WeightsOf& weights_of) {
    std::size_t size = 0;
    for (std::size_t first = 0; first < count; first += 64) {
      const std::size_t run = std::min<std::size_t>(count - first, 64);
      std::uint64_t inside = 0;
      for (std::size_t i = 0; i < run; i += lanes_per_vector) {
        inside |= full_blocks(CellLanes::within(weights_of(first + i))) << i;
      }
      for (std::uint64_t rest = ~inside << (64 - run) >> (64 - run); rest != 0; rest &= rest - 1) {
        list[size++] = static_cast<Lane>(first + std::countr_zero(rest));
      }
    }
    return size;
  }

  const float* field(Lane lane, std::size_t snapshot) const {
    return (unsteady ? *period_[lane] : periods_.front()).fields[snapshot];
  }

  HWY_INLINE void read_velocities(Lane lane) {
#pragma GCC unroll 2
    for (std::size_t k = 0; k < snapshots; ++k) this->read(lane, field(lane, k), velocities_[k]);
  }

  // Walks the listed strays from cell to cell, and returns how many are lost.
  HWY_NOINLINE HWY_FLATTEN std::size_t chase(std::size_t strays) {
    std::size_t lost = 0;
    std::size_t walking = strays;
    const Lane* from = strays_.data();
    for (int hops = 0; walking > 0; ++hops, from = still_straying_.data()) {
      std::size_t hopped = 0;
      for (std::size_t i = 0; i < walking; ++i) {
        const Lane lane = from[i];
        if (HWY_LIKELY(hops < max_hops && this->hop(lane))) {
          hopped_[hopped++] = lane;
        } else {
          lost_[lost++] = lane;
        }
      }
      walking = hopped == 0 ? 0 : enter_cells(hopped);
    }
    for (std::size_t i = 0; i < strays; ++i) read_velocities(strays_[i]);
    return lost;
  }

  // Returns how many of the lanes that have hopped are not there yet.
  HWY_INLINE std::size_t enter_cells(std::size_t hopped) {
    for (std::size_t i = 0; i < hopped; ++i) this->prefetch(hopped_[i]);
    std::fill_n(&hopped_[hopped], lanes_per_vector - 1, hopped_[hopped - 1]);
    const std::size_t straying = list_strays(hopped, still_straying_, [&](std::size_t first) {
      const Lane* lanes = &hopped_[first];
      const Vector weights = this->enter(lanes);
      scatter(weights, this->weights, lanes);
#pragma GCC unroll 4
      for (std::size_t i = 0; i < lanes_per_vector; ++i) {
        this->prefetch(lanes[i], field(lanes[i], 0));
        if (unsteady) this->prefetch(lanes[i], field(lanes[i], 1));
      }
      return weights;
    });
    for (std::size_t i = 0; i < straying; ++i) still_straying_[i] = hopped_[still_straying_[i]];
    return straying;
  }

  HWY_NOINLINE void change_period(Lane lane, double time) {
    vacate(lane);
    const auto end = periods_.begin() + periods_used_;
    auto period = std::find_if(periods_.begin(), end, [&](auto& p) { return p.covers(time); });
    if (period == end) {
      period = std::find_if(periods_.begin(), end, [](auto& p) { return p.users == 0; });
      if (period == end) ++periods_used_;
      period->hold(flow_, flow_.timeline().interval_at(time, dt_), dt_);
    }
    ++period->users;
    period_[lane] = &*period;
    read_velocities(lane);
  }

  std::array<typename CellLanes::Velocities, snapshots> velocities_{};
  Quads<float> blend_{};  // the weight of the later snapshot
  LaneList strays_{};
  LaneList hopped_{};
  LaneList still_straying_{};
  LaneList lost_{};
  PerLane<Period*> period_{};
  std::array<Period, unsteady ? max_lanes : 1> periods_;
  std::size_t periods_used_ = 0;
  const FlowField& flow_;
  double dt_;
};

}  // namespace codims::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
