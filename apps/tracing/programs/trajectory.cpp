#include <fmt/core.h>

#include <codims/text.hpp>

#include "apps/tracing/field/parallel.hpp"
#include "apps/tracing/programs/flow_source.hpp"
#include "apps/tracing/programs/programs.hpp"
#include "apps/tracing/programs/step_options.hpp"

namespace codims::tracing {
namespace {

// The particle's time becomes a fourth argument.
Schema bind_trajectory(Binding& binding) {
  bind_flow(binding, 2);
  const std::optional<Expr> time = binding.sibling(1, "time_instant");
  if (!time) {
    throw Error(ErrorKind::query,
                "trajectory needs a point from a relation that also has the column time_instant",
                "particles(...) gives such a relation", binding.arguments()[1].range);
  }
  binding.arguments().push_back(binding.planner().convert(*time, Type::real));
  const Value dt = binding.planner().parameter("dt");
  if (!dt.type().is_number()) {
    throw Error(ErrorKind::query,
                dt.is_null()
                    ? "trajectory needs the parameter dt"
                    : fmt::format("the parameter dt must be a number, not {}", dt.to_sql()),
                "give the time step like -p dt=0.01");
  }
  binding.options().set("dt", dt.real());
  course_of(binding.options());
  return {{"time_instant", Type::real}, {"point", Type::vec3}};
}

// A group's rows only say that its particle is in the flow: the step's later stages leave the
// particle's cell, so all of them sample the flow itself. A state is the particle's time and point.
class Trajectory final : public Accumulator {
 public:
  Trajectory(const Expr& call, Runtime& runtime) : options_(call.call.options), runtime_(runtime) {}

  void grow(std::size_t group_count) override { starts_.resize(group_count); }

  void add(std::span<const Row> groups, const Batch& arguments) override {
    note(groups, arguments[3], arguments[1]);
  }

  void merge(std::span<const Row> groups, const Batch& states) override {
    note(groups, states[0], states[1]);
  }

  Batch states() override {
    Column times(Type::real, starts_.size());
    Column points(Type::vec3, starts_.size());
    for (std::size_t group = 0; group < starts_.size(); ++group) {
      const Start start = starts_[group].value_or(Start{});
      times.writable<double>()[group] = start.time;
      points.writable<Vec3>()[group] = start.point;
      if (!starts_[group]) times.writable_nulls()[group] = points.writable_nulls()[group] = true;
    }
    return {{times, points}, starts_.size()};
  }

  Batch results() override {
    const std::shared_ptr<const FlowField> flow = open_field(options_, runtime_);
    const Course course = course_of(options_);
    for_ranges(starts_.size(), 1024, [&](std::size_t begin, std::size_t end) {
      step(*flow, course, std::span(starts_).subspan(begin, end - begin));
    });
    return states();
  }

 private:
  struct Start {
    double time;
    Vec3 point;

    friend bool operator==(const Start&, const Start&) = default;
  };

  void note(std::span<const Row> groups, const Column& time_column, const Column& point_column) {
    const std::span<const double> times = time_column.values<double>();
    const std::span<const Vec3> points = point_column.values<Vec3>();
    for (std::size_t row = 0; row < groups.size(); ++row) {
      const Start start{times[row], points[row]};
      if (time_column.is_null(row) || !std::isfinite(start.time) || !is_finite(start.point))
        continue;
      std::optional<Start>& known = starts_[groups[row]];
      if (known && *known != start) {
        throw Error(ErrorKind::query, "trajectory got more than one particle in a group",
                    "select part_id beside it, and give each particle its own id");
      }
      known = start;
    }
  }

  // Empties the starts of particles that cannot advance.
  static void step(const FlowField& flow, const Course& course,
                   std::span<std::optional<Start>> starts) {
    std::vector<Particle> particles;
    for (const std::optional<Start>& start : starts) {
      if (start) particles.push_back(release(flow, start->point, start->time));
    }
    advance(flow, course, particles);
    auto particle = particles.begin();
    for (std::optional<Start>& start : starts) {
      if (!start) continue;
      start = {particle->time, particle->point};
      if (particle++->step == 0) start.reset();
    }
  }

  Options options_;
  Runtime& runtime_;
  std::vector<std::optional<Start>> starts_;
};

}  // namespace

void add_trajectory(Registry& registry) {
  registry.add(AggregateProgram{
      {.name = "trajectory",
       .arguments = {{"part_id", Type::any}, {"point", Type::vec3}, {"velocity", Type::vec3}},
       .options = {{"method", Type::text}, {"tolerance", Type::real}},
       .traits = {.cost_per_row_ns = 100,
                  .summary = "A particle's time_instant and point one step of dt later."}},
      {},
      bind_trajectory,
      [](const Expr& call, Runtime& runtime) {
        return std::make_unique<Trajectory>(call, runtime);
      },
      true});
}

}  // namespace codims::tracing
