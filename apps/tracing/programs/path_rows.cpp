#include "apps/tracing/programs/path_rows.hpp"

#include <numeric>
#include <optional>

#include "apps/tracing/programs/trace_node.hpp"
#include "apps/tracing/programs/tracer_state.hpp"

namespace codims::tracing {
namespace {

// Reads the paths of a stretch. A particle's newest row is the particle itself, which is the only
// one that can have a time off the beat or a status.
class Paths {
 public:
  explicit Paths(const Stretch& stretch)
      : stretch_(stretch),
        steps_before_(stretch.state[state::step].values<std::int64_t>()),
        points_before_(stretch.state[state::point].values<Vec3>()) {}

  std::int64_t first_step(std::size_t i) const { return steps_before_[i]; }

  // The last step whose row is due.
  std::int64_t last_step(std::size_t i) const {
    const Particle& particle = stretch_.particles[i];
    return particle.status == Status::moving ? particle.step - 1 : particle.step;
  }

  Vec3 point(std::size_t i, std::int64_t step) const {
    if (step == stretch_.particles[i].step) return stretch_.particles[i].point;
    if (step == steps_before_[i]) return points_before_[i];
    return stretch_.trails[i * stretch_.course.window + (step - steps_before_[i] - 1)];
  }

  CellSite site(std::size_t i, std::int64_t step) const {
    return stretch_.sites[i * (stretch_.course.window + 1) + (step - steps_before_[i])];
  }

  double time(std::size_t i, std::int64_t step) const {
    const Particle& particle = stretch_.particles[i];
    if (step == particle.step) return particle.time;
    return stretch_.course.time_after(particle.start_time, static_cast<double>(step));
  }

  // Empty for NULL.
  std::string_view status(std::size_t i, std::int64_t step) const {
    const Particle& particle = stretch_.particles[i];
    return step == particle.step ? status_name(particle.status) : std::string_view();
  }

 private:
  const Stretch& stretch_;
  std::span<const std::int64_t> steps_before_;
  std::span<const Vec3> points_before_;
};

}  // namespace

PathRows::PathRows(const Plan& node, Runtime& runtime)
    : node_(node),
      details_(node.call.options, runtime),
      read_by_conditions_(node.columns.size()),
      from_step_(node.call.options["from_step"].integer()),
      to_step_(node.call.options["to_step"].integer()),
      only_ends_(node.call.options["ends"].boolean()) {
  for (const PlanColumn& column : node.columns) needed_.push_back(column.needed);
  for (const Expr& condition : node.expressions) {
    conditions_.push_back(runtime.compile(condition, node.columns));
    for (const ColumnId id : condition.columns_read()) {
      read_by_conditions_[node.find_column(id) - node.columns.data()] = true;
    }
  }
}

bool PathRows::needs_sites() const {
  for (std::size_t detail = 0; detail < details_.size(); ++detail) {
    const std::size_t position = first_detail_column + detail;
    if (!details_.is_patch(detail) && (needed_[position] || read_by_conditions_[position])) {
      return true;
    }
  }
  return false;
}

void PathRows::apply_stop_conditions(const Stretch& stretch) const {
  const Paths paths(stretch);
  std::vector<Steps> steps(stretch.particles.size());
  for (const Evaluator& condition : conditions_) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      steps[i] = {paths.first_step(i), paths.last_step(i) - paths.first_step(i) + 1};
    }
    const Batch rows = build(stretch, steps, read_by_conditions_);
    if (rows.empty()) return;
    const Column verdicts = condition(rows);
    const std::span<const bool> passes = verdicts.values<bool>();
    std::size_t row = 0;
    for (std::size_t i = 0; i < steps.size(); row += steps[i++].count) {
      std::int64_t k = 0;
      while (k < steps[i].count && passes[row + k] && !verdicts.is_null(row + k)) ++k;
      if (k == steps[i].count) continue;
      const std::int64_t step = steps[i].first + k;
      Particle& particle = stretch.particles[i];
      particle = {paths.point(i, step), particle.start_time, paths.time(i, step), step, no_cell,
                  Status::stopped};
    }
  }
}

Batch PathRows::rows(const Stretch& stretch) const {
  const Paths paths(stretch);
  std::vector<Steps> steps(stretch.particles.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const std::int64_t first =
        std::max(from_step_, only_ends_ ? stretch.particles[i].step : paths.first_step(i));
    const std::int64_t last = std::min(to_step_, paths.last_step(i));
    steps[i] = {first, first <= last ? last - first + 1 : 0};
  }
  return build(stretch, steps, needed_);
}

Batch PathRows::build(const Stretch& stretch, std::span<const Steps> steps,
                      const std::vector<bool>& needed) const {
  Batch batch{std::vector<Column>(node_.columns.size()), 0};
  for (const Steps& range : steps) batch.rows += range.count;
  const auto write = [&]<class T>(T* out, const auto& value_of) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const std::int64_t end = steps[i].first + steps[i].count;
      for (std::int64_t step = steps[i].first; step < end; ++step) *out++ = value_of(i, step);
    }
  };
  const auto fill = [&](std::size_t position, const auto& value_of) {
    if (!needed[position]) return;
    Column& column = batch.columns[position] = Column(node_.columns[position].type, batch.rows);
    write(column.writable<decltype(value_of(0, 0))>().data(), value_of);
  };

  const Paths paths(stretch);
  const std::span<const std::int64_t> ids = stretch.state[state::part_id].values<std::int64_t>();
  fill(part_id_column, [&](std::size_t i, std::int64_t) { return ids[i]; });
  fill(step_column, [](std::size_t, std::int64_t step) { return step; });
  fill(time_column, [&](std::size_t i, std::int64_t step) { return paths.time(i, step); });
  fill(point_column, [&](std::size_t i, std::int64_t step) { return paths.point(i, step); });
  fill(status_column, [&](std::size_t i, std::int64_t step) { return paths.status(i, step); });
  if (needed[status_column]) {
    write(batch.columns[status_column].writable_nulls().data(),
          [&](std::size_t i, std::int64_t step) { return step != stretch.particles[i].step; });
  }

  std::optional<SamplePlaces> places;
  for (std::size_t detail = 0; detail < details_.size(); ++detail) {
    if (!needed[first_detail_column + detail]) continue;
    Column& column = batch.columns[first_detail_column + detail];
    if (details_.is_patch(detail)) {
      std::vector<Row> ends(batch.rows);
      write(ends.data(), [&](std::size_t i, std::int64_t step) {
        return step == stretch.particles[i].step ? static_cast<Row>(i) : no_row;
      });
      column = details_.patches(stretch.particles).take_or_null(ends);
      continue;
    }
    if (!places) {
      places = {Buffer<CellSite>(batch.rows), Buffer<double>(batch.rows)};
      write(places->sites.data(), [&](std::size_t i, std::int64_t step) {
        const CellSite site = paths.site(i, step);
        if (site.cell == no_cell) places->last_points.push_back(paths.point(i, step));
        return site;
      });
      write(places->times.data(),
            [&](std::size_t i, std::int64_t step) { return paths.time(i, step); });
    }
    column = details_.sample(detail, *places);
  }

  const std::size_t first_carried_column = first_detail_column + details_.size();
  std::vector<Row> owners;
  for (std::size_t position = first_carried_column; position < needed.size(); ++position) {
    if (!needed[position]) continue;
    if (owners.size() != batch.rows) {
      owners.resize(batch.rows);
      write(owners.data(), [](std::size_t i, std::int64_t) { return static_cast<Row>(i); });
    }
    batch.columns[position] =
        stretch.state[position - first_carried_column + state::first_carried].take(owners);
  }
  return batch;
}

}  // namespace codims::tracing
