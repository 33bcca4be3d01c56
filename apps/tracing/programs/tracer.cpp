#include <fmt/core.h>

#include <atomic>
#include <codims/gauge.hpp>

#include "apps/tracing/field/read_ahead.hpp"
#include "apps/tracing/field/spatial_order.hpp"
#include "apps/tracing/programs/flow_source.hpp"
#include "apps/tracing/programs/path_rows.hpp"
#include "apps/tracing/programs/step_options.hpp"
#include "apps/tracing/programs/trace_node.hpp"
#include "apps/tracing/programs/tracer_state.hpp"

namespace codims::tracing {
namespace {

// Particles that start out close have drifted apart after this many steps, and share no cache.
constexpr std::int64_t steps_between_sorts = 170;

// Steps beyond the one that fails a stop condition are wasted.
constexpr std::int64_t steps_between_stops = 128;

// What one task does, so that threads stay even, rows stay few and a cancellation is prompt.
constexpr std::int64_t output_rows_per_task = std::int64_t{1} << 16;
constexpr std::int64_t longest_silent_window = 20'000;
constexpr std::size_t most_particles_per_task = 8 * max_lanes;
constexpr std::size_t fewest_particles_per_task = 16;

// A few particles more than a packet holds would take their steps alone.
std::size_t in_whole_packets(std::size_t particles) {
  return particles < max_lanes ? particles : particles - particles % max_lanes;
}

// The particles of a cohort that have yet to reach some step.
struct Movers {
  std::vector<Row> rows;
  std::int64_t most_steps = 0;  // that one has left
  double earliest = 0;          // in the direction of tracing
};

// A cohort first goes through silent waves, up to the first step whose rows are wanted. They give
// no rows, so they are free to keep the particles in spatial order. The waves after them give
// rows, with the particles in the order of the seeds.
class Tracer final : public Stepper, public Gauge {
 public:
  Tracer(const Plan& node, Runtime& runtime)
      : node_(node),
        runtime_(runtime),
        course_(course_of(node.call.options)),
        path_rows_(node, runtime) {
    const Options& options = node.call.options;
    // One step more than is wanted tells whether the last wanted row has a status.
    course_.last_step =
        std::clamp<std::int64_t>(options["to_step"].integer() + 1, 0, course_.last_step);
    const std::int64_t from_step =
        options["ends"].boolean() ? course_.last_step : options["from_step"].integer();
    if (!path_rows_.has_stop_conditions() && (from_step > 1 || from_step >= course_.last_step)) {
      silent_steps_ = std::min(from_step, course_.last_step);
    }
  }

  std::size_t cohort_rows() const override { return std::size_t{1} << 20; }

  double rows_to_go(const Batch& rows) const override {
    if (rows.columns.size() <= state::status) return static_cast<double>(rows.rows);
    const auto steps = static_cast<double>(std::max<std::int64_t>(course_.last_step, 1));
    return static_cast<double>(rows.rows) - work_done(state::particles_of(rows)) / steps;
  }

  // If no seed can move, they are usually in other units than the flow.
  void review(const Batch& seeds) const override {
    const FlowField& field = flow();
    const std::span<const double> times = seeds[1].values<double>();
    const std::span<const Vec3> points = seeds[2].values<Vec3>();
    bool any_inside = false;
    for (std::size_t i = 0; i < seeds.rows; ++i) {
      const Status status = release(field, points[i], times[i]).status;
      if (status == Status::moving) return;
      any_inside |= status != Status::seed_outside;
    }
    runtime_.warn(fmt::format(
        "{} outside the flow's {}; codims info shows its bounds and times",
        seeds.rows == 1 ? "the seed starts" : fmt::format("{} seeds in a row start", seeds.rows),
        any_inside ? "times" : "cells"));
  }

  Batch start(const Batch& cohort) override {
    flow();  // indexed now, while all threads are free
    cohort_steps_ = static_cast<double>(cohort.rows) * static_cast<double>(course_.last_step);
    steps_done_ = 0;
    return state::of_seeds(cohort);
  }

  Wave plan_wave(Batch& rows) override {
    if (const Movers movers = movers_of(rows, silent_steps_); !movers.rows.empty()) {
      return plan_silent_wave(rows, movers);
    }
    restore_seed_order(rows);
    const Movers movers = movers_of(rows, course_.last_step);
    const std::int64_t longest =
        path_rows_.has_stop_conditions() ? steps_between_stops : longest_window;
    Wave wave = plan_window(movers, longest, false);
    const auto fitting = output_rows_per_task / (wave.window["steps"].integer() + 1);
    wave.rows_per_task = in_whole_packets(std::clamp<std::size_t>(fitting, 1, batch_rows));
    return wave;
  }

  Advance advance(const Batch& rows, const Wave& wave) const override {
    const bool silent = wave.window["silent"].boolean();
    Course course = course_;
    course.window = wave.window["steps"].integer();
    course.horizon = wave.window["horizon"].real();
    if (silent) course.pause_step = silent_steps_;

    const FlowField& field = flow();
    std::vector<Particle> particles = state::particles_of(rows);
    const double work_before = work_done(particles);
    for (Particle& particle : particles) {
      if (particle.status == Status::moving && particle.cell == no_cell) {
        particle = release(field, particle.point, particle.time);
      }
    }
    const Buffer<Vec3> trails(silent ? 0 : particles.size() * course.window);
    const bool sampled = !silent && path_rows_.needs_sites();
    const Buffer<CellSite> sites(sampled ? particles.size() * (course.window + 1) : 0);
    tracing::advance(field, course, particles, trails.span(), sites.span());
    const Stretch stretch{rows, particles, trails.span(), sites.span(), course};
    path_rows_.apply_stop_conditions(stretch);
    report_progress(work_done(particles) - work_before);

    Batch next = state::with_particles(rows, particles);
    if (silent) return {{}, next};
    std::vector<Row> moving;
    for (Row row = 0; row < particles.size(); ++row) {
      if (particles[row].status == Status::moving) moving.push_back(row);
    }
    next.select(moving);
    return {path_rows_.rows(stretch), next};
  }

 private:
  // On a node, only `advance` is called. The statement keeps the field alive.
  const FlowField& flow() const { return *open_field(node_.call.options, runtime_); }

  Movers movers_of(const Batch& rows, std::int64_t goal) const {
    const std::span<const std::int64_t> statuses = rows[state::status].values<std::int64_t>();
    const std::span<const std::int64_t> steps = rows[state::step].values<std::int64_t>();
    const std::span<const double> times = rows[state::time].values<double>();
    Movers movers;
    movers.rows.reserve(rows.rows);
    for (Row row = 0; row < rows.rows; ++row) {
      if (static_cast<Status>(statuses[row]) != Status::moving || steps[row] >= goal) continue;
      if (movers.rows.empty() || (times[row] - movers.earliest) * course_.dt < 0) {
        movers.earliest = times[row];
      }
      movers.most_steps = std::max(movers.most_steps, goal - steps[row]);
      movers.rows.push_back(row);
    }
    return movers;
  }

  Wave plan_silent_wave(Batch& rows, const Movers& movers) {
    state::reorder(rows, movers_first(rows, movers.rows));
    const std::size_t count = movers.rows.size();
    // A wave also copies the particles that have stopped, so it is longer when few move.
    const std::size_t crowd = std::max(rows.rows, 20 * most_particles_per_task);
    const auto window = static_cast<std::int64_t>(steps_between_sorts * crowd / count);
    Wave wave = plan_window(movers, std::min(window, longest_silent_window), true);
    wave.rows_per_task =
        in_whole_packets(std::clamp(std::max(count / 16, rows.rows / batch_rows),
                                    fewest_particles_per_task, most_particles_per_task));
    return wave;
  }

  // The movers in spatial order, and then the other rows.
  static std::vector<Row> movers_first(const Batch& rows, std::span<const Row> movers) {
    const Column points = rows[state::point].take(movers);
    std::vector<Row> order;
    order.reserve(rows.rows);
    for (const std::uint32_t i : spatial_order(points.values<Vec3>())) order.push_back(movers[i]);
    auto mover = movers.begin();
    for (Row row = 0; row < rows.rows; ++row) {
      if (mover != movers.end() && *mover == row) {
        ++mover;
      } else {
        order.push_back(row);
      }
    }
    return order;
  }

  // Silent waves drop no rows, so a cohort that is out of order still has all of its seeds.
  static void restore_seed_order(Batch& rows) {
    const std::span<const std::int64_t> seeds = rows[state::seed].values<std::int64_t>();
    if (std::is_sorted(seeds.begin(), seeds.end())) return;
    std::vector<Row> order(rows.rows);
    for (Row row = 0; row < rows.rows; ++row) order[seeds[row]] = row;
    state::reorder(rows, order);
  }

  // In an unsteady flow, a wave goes only as far as half of the snapshots that can be kept at once.
  // The other half is for those of the next wave.
  Wave plan_window(const Movers& movers, std::int64_t longest, bool silent) {
    const Timeline timeline = flow().timeline();
    const double dt = course_.dt;
    std::int64_t steps = std::min(movers.most_steps, longest);
    double horizon = course_.horizon;
    // Now all threads are free to help. A task that read the snapshot would keep the others
    // waiting.
    if (timeline.steady() && steps > 0) flow().preload(0, 0);
    if (!timeline.steady() && steps > 0) {
      const double now = std::clamp(movers.earliest, timeline.start(1), timeline.finish(1));
      const std::size_t interval = timeline.interval_at(now, dt);
      // One place is spare, for a step that rounding takes just past the horizon.
      const std::size_t ahead = flow().capacity() / 2 - 1;
      if (dt > 0 ? interval + ahead < timeline.size() - 1 : interval + 1 > ahead) {
        const double edge = timeline[dt > 0 ? interval + ahead : interval + 1 - ahead];
        const double reach = std::max((edge - now) / dt, 1.25);
        horizon = now + reach * dt;
        steps = static_cast<std::int64_t>(std::min(static_cast<double>(steps), reach + 1));
      }
      const double until = now + std::min(static_cast<double>(steps), (horizon - now) / dt) * dt;
      const std::size_t last = timeline.interval_at(until, dt);
      const double end = now + static_cast<double>(movers.most_steps) * dt;
      load_intervals(interval, last, timeline.interval_at(end, dt));
    }
    return {.window = {{"steps", steps}, {"horizon", horizon}, {"silent", silent}}};
  }

  // Reads those from `first` to `last` now, and as many again while the wave runs, up to `end`.
  void load_intervals(std::size_t first, std::size_t last, std::size_t end) {
    const auto [low, high] = std::minmax(first, last);
    flow().preload(low, high + 1);
    const std::size_t room = flow().capacity() - std::min(high - low + 2, flow().capacity());
    const bool forward = course_.dt > 0;
    std::vector<std::size_t> next;
    for (std::size_t at = last;
         (forward ? at < end : at > end) && next.size() < std::min(high - low + 1, room);) {
      next.push_back(forward ? ++at + 1 : --at);
    }
    read_ahead_ = {};
    read_ahead_ = {open_field(node_.call.options, runtime_), std::move(next)};
  }

  // In steps, counting those that stopped particles will never take.
  double work_done(std::span<const Particle> particles) const {
    double steps = 0;
    for (const Particle& particle : particles) {
      steps += static_cast<double>(particle.status == Status::moving ? particle.step
                                                                     : course_.last_step);
    }
    return steps;
  }

  void report_progress(double steps) const {
    if (steps > 0 && cohort_steps_ > 0)
      runtime_.report_progress((steps_done_ += steps) / cohort_steps_);
  }

  const Plan& node_;
  Runtime& runtime_;
  Course course_;
  PathRows path_rows_;
  std::int64_t silent_steps_ = 0;
  double cohort_steps_ = 0;
  mutable std::atomic<double> steps_done_ = 0;
  ReadAhead read_ahead_;
};

}  // namespace

std::unique_ptr<Stepper> make_tracer(const Plan& node, Runtime& runtime) {
  return std::make_unique<Tracer>(node, runtime);
}

}  // namespace codims::tracing
