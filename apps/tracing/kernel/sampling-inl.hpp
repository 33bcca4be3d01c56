#if defined(CODIMS_TRACING_SAMPLING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CODIMS_TRACING_SAMPLING_INL
#undef CODIMS_TRACING_SAMPLING_INL
#else
#define CODIMS_TRACING_SAMPLING_INL
#endif

#include "apps/tracing/kernel/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::tracing::HWY_NAMESPACE {

// As the arguments of Flow::sample.
struct SampleSpans {
  std::span<const Vec3> points;
  std::span<const double> times;
  std::span<Vec3> values;
  std::span<Flow::Sample> outcomes;

  void sample_alone(const Flow& flow, std::size_t row) const {
    flow.sample(points.subspan(row, 1), times.subspan(row, 1), values.subspan(row, 1),
                outcomes.subspan(row, 1));
  }

  void drop_first() {
    *this = {points.subspan(1), times.subspan(1), values.subspan(1), outcomes.subspan(1)};
  }
};

// Each lane takes a run of the points, and walks from one to the next. What a walk cannot settle is
// left to the flow's own search, so a value does not depend on the points before it.
template <class Sampler>
class RunSampler {
 public:
  // The flow must have a value for the first point and time.
  RunSampler(const FlowField& flow, const SampleSpans& spans)
      : lanes_(flow, 1),
        flow_(flow),
        timeline_(flow.timeline()),
        spans_(spans),
        first_cell_(flow.domain().find(spans.points[0])),
        // Odd, or the runs would meet in a few cache sets.
        run_(std::max<std::size_t>(spans.points.size() / max_lanes + 1, shortest_run) | 1),
        count_((spans.points.size() + run_ - 1) / run_) {}

  void run() {
    for (Lane lane = 0; lane < count_; ++lane) {
      if constexpr (unsteady) lanes_.snapshots.set_time(lane, time_of(row_of(lane, 0)));
      cell_[lane] = no_cell;
    }
    for (std::size_t turn = 0; turn < run_; ++turn) {
      if constexpr (unsteady) set_times(turn);
      follow(turn);
      for (Lane first = 0; first < count_; first += lanes_per_vector) {
        hn::Store(lanes_.velocity(first), wide, values_[first]);
        const std::uint64_t clear = full_blocks(lanes_.clear_of_faces(first));
        for (Lane lane = first; lane < std::min(first + lanes_per_vector, count_); ++lane) {
          write(lane, row_of(lane, turn), (clear >> (lane - first) & 1) != 0);
        }
      }
    }
  }

 private:
  static constexpr bool unsteady = decltype(Sampler::snapshots)::count > 1;
  static constexpr std::size_t shortest_run = 64;

  // The last run may be short, and repeats its last point.
  std::size_t row_of(Lane lane, std::size_t turn) const {
    return std::min(lane * run_ + turn, spans_.points.size() - 1);
  }

  double time_of(std::size_t row) const {
    return timeline_.covers(spans_.times[row]) ? spans_.times[row] : spans_.times[0];
  }

  void set_times(std::size_t turn) {
    for (Lane lane = 0; lane < count_; ++lane) times_[lane] = time_of(row_of(lane, turn));
    lanes_.snapshots.set_times(
        count_, [&](Lane lane) CODIMS_INLINE_LAMBDA { return hn::LoadU(doubles, &times_[lane]); },
        [&](Lane lane) { lanes_.snapshots_changed(lane); });
  }

  // A lane whose last point was in no cell starts afresh.
  void follow(std::size_t turn) {
    for (Lane lane = 0; lane < count_; ++lane) {
      const Vec3 point = spans_.points[row_of(lane, turn)];
      if (cell_[lane] == no_cell) {
        search(lane, point);
      } else {
        lanes_.position.set(lane, point);
      }
    }
    for (const Lane lane : lanes_.follow_positions(count_)) {
      if (cell_[lane] != no_cell) search(lane, spans_.points[row_of(lane, turn)]);
    }
  }

  // A lane without a cell waits at the first point.
  void search(Lane lane, Vec3 point) {
    cell_[lane] = flow_.domain().find(point);
    if (cell_[lane] == no_cell) point = spans_.points[0];
    lanes_.position.set(lane, point);
    lanes_.place(lane, cell_[lane] == no_cell ? first_cell_ : cell_[lane], point);
  }

  void write(Lane lane, std::size_t row, bool clear) {
    if (cell_[lane] == no_cell) {
      spans_.values[row] = {};
      spans_.outcomes[row] = Flow::Sample::outside;
    } else if (clear && timeline_.covers(spans_.times[row])) {
      spans_.values[row] = values_.get(lane);
      spans_.outcomes[row] = Flow::Sample::found;
    } else {
      spans_.sample_alone(flow_, row);
    }
  }

  Sampler lanes_;
  Quads<float> values_{};
  PerLane<double> times_{};
  PerLane<CellIndex> cell_{};  // that the lane's last search found
  const FlowField& flow_;
  Timeline timeline_;
  SampleSpans spans_;
  CellIndex first_cell_;
  std::size_t run_;
  std::size_t count_;
};

// As the arguments of sample_at_sites.
struct SiteSampling {
  const FlowField& flow;
  std::span<const CellSite> sites;
  std::span<const double> times;
  std::span<Vec3> values;

  template <class Sampler>
  void run() const {
    // Few, so that along a path each lane stays between the same snapshots for long.
    constexpr Lane at_once = 16;
    const auto lanes = std::make_unique<Sampler>(flow, 1);
    std::array<std::size_t, at_once> rows;
    Quads<float> found;
    for (std::size_t row = 0; row < sites.size();) {
      Lane count = 0;
      for (; row < sites.size() && count < at_once; ++row) {
        if (sites[row].cell == no_cell) continue;
        if constexpr (decltype(Sampler::snapshots)::count > 1) {
          lanes->snapshots.set_time(count, times[row]);
        }
        const CellIndex later = sites[std::min(row + 2 * at_once, sites.size() - 1)].cell;
        if (later != no_cell) lanes->expect(count, later);
        lanes->visit(count, sites[row]);
        rows[count++] = row;
      }
      for (Lane lane = 0; lane < count; lane += lanes_per_vector) {
        hn::Store(lanes->velocity(lane), wide, found[lane]);
      }
      for (Lane lane = 0; lane < count; ++lane) values[rows[lane]] = found.get(lane);
    }
  }
};

}  // namespace codims::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
