#if defined(CODIMS_TRACING_SNAPSHOTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CODIMS_TRACING_SNAPSHOTS_INL
#undef CODIMS_TRACING_SNAPSHOTS_INL
#else
#define CODIMS_TRACING_SNAPSHOTS_INL
#endif

#include "apps/tracing/field/flow_field.hpp"
#include "apps/tracing/kernel/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::tracing::HWY_NAMESPACE {

// The one snapshot that all lanes of a steady flow sample.
class SteadySnapshots {
 public:
  static constexpr std::size_t count = 1;

  SteadySnapshots(const FlowField& flow, double /*dt*/)
      : velocities_(flow.interval(0).early), field_(velocities_.values<float>().data()) {}

  const float* field(std::size_t /*lane*/, std::size_t /*snapshot*/) const { return field_; }

  template <class VelocityIn>
  HWY_INLINE Vector blend(std::size_t /*lane*/, const VelocityIn& velocity_in) const {
    return velocity_in(0);
  }

 private:
  Array velocities_;
  const float* field_;
};

// The two snapshots around each lane's time, which stay in memory while a lane is between them.
class UnsteadySnapshots {
 public:
  static constexpr std::size_t count = 2;

  UnsteadySnapshots(const FlowField& flow, double dt) : flow_(flow), dt_(dt) {
    first_.fill(-Box::far);
    last_.fill(Box::far);
  }

  const float* field(std::size_t lane, std::size_t snapshot) const {
    return period_[lane]->fields[snapshot];
  }

  // For a vector's worth of consecutive lanes.
  template <class VelocityIn>
  HWY_INLINE Vector blend(std::size_t lane, const VelocityIn& velocity_in) const {
    const auto to_blocks =
        hn::IndicesFromVec(wide, hn::ShiftRight<2>(hn::Iota(hn::RebindToSigned<Wide>(), 0)));
    const Vector weight = hn::TableLookupLanes(hn::LoadU(wide, &blend_[lane]), to_blocks);
    const Vector early = velocity_in(0);
    return hn::MulAdd(weight, hn::Sub(velocity_in(1), early), early);
  }

  void set_time(Lane lane, double time) {
    if (period_[lane] == nullptr || !period_[lane]->covers(time)) change_period(lane, time);
    blend_[lane] = static_cast<float>(period_[lane]->interval.blend(time));
  }

  // Takes the times of the first `lanes` lanes a vector at a time, and tells `changed` of each
  // lane that has other snapshots now.
  template <class TimesOf, class Changed>
  HWY_INLINE void set_times(std::size_t lanes, const TimesOf& times_of, const Changed& changed) {
    for (std::size_t first = 0; first < lanes; first += hn::MaxLanes(doubles)) {
      const auto load = [first](const PerLane<double>& values)
                            CODIMS_INLINE_LAMBDA { return hn::LoadU(doubles, &values[first]); };
      const auto times = times_of(first);
      const auto outside = hn::Or(hn::Lt(times, load(first_)), hn::Gt(times, load(last_)));
      if (HWY_UNLIKELY(!hn::AllFalse(doubles, outside))) {
        std::array<double, hn::MaxLanes(doubles)> each;
        hn::StoreU(times, doubles, each.data());
        for (unsigned rest = bits_of(doubles, outside); rest != 0; rest &= rest - 1) {
          const Lane lane = first + std::countr_zero(rest);
          change_period(lane, each[lane - first]);
          changed(lane);
        }
      }
      const auto blend = hn::Mul(hn::Sub(times, load(begin_)), load(rate_));
      hn::StoreU(hn::DemoteTo(demoted, blend), demoted, &blend_[first]);
    }
  }

  // Lets go of the lane's snapshots.
  void vacate(Lane lane) {
    first_[lane] = -Box::far;
    last_[lane] = Box::far;
    if (Period* period = std::exchange(period_[lane], nullptr); period && --period->users == 0) {
      *period = {};
    }
  }

 private:
  // An interval that lanes are in, with the times that belong to it.
  struct Period {
    Interval interval;
    std::array<const float*, 2> fields{};
    double first = Box::far;
    double last = -Box::far;
    std::size_t users = 0;

    bool covers(double time) const { return time >= first && time <= last; }
  };

  Period period_at(double time) const {
    const std::size_t index = flow_.timeline().interval_at(time, dt_);
    const Interval interval = flow_.interval(index);
    const auto [first, last] = flow_.timeline().times_in(index, dt_);
    return {interval,
            {interval.early.values<float>().data(), interval.late.values<float>().data()},
            first,
            last};
  }

  HWY_NOINLINE void change_period(Lane lane, double time) {
    vacate(lane);
    const auto end = periods_.end();
    auto period = std::find_if(periods_.begin(), end, [&](auto& p) { return p.covers(time); });
    if (period == end) {
      period = std::find_if(periods_.begin(), end, [](auto& p) { return p.users == 0; });
      if (period == end) period = periods_.emplace(end);
      *period = period_at(time);
    }
    ++period->users;
    period_[lane] = &*period;
    first_[lane] = period->first;
    last_[lane] = period->last;
    begin_[lane] = period->interval.begin;
    rate_[lane] = period->interval.rate;
  }

  std::array<float, max_lanes + hn::MaxLanes(wide)> blend_{};  // the weight of the later snapshot
  PerLane<Period*> period_{};

  // Of each lane's period, laid out for vectors.
  PerLane<double> first_;
  PerLane<double> last_;
  PerLane<double> begin_{};
  PerLane<double> rate_{};

  std::list<Period> periods_;
  const FlowField& flow_;
  double dt_;
};

}  // namespace codims::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
