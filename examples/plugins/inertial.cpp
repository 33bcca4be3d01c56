// An integrator that takes the place of `trajectory`; inertial.sql runs it. A heavy particle does
// not follow the flow's velocity u at once. Under Stokes drag with the response time tau,
//
//   dx/dt = w,   dw/dt = (u(x, t) - w) / tau.
//
// A step holds u at its value in the middle of the step and solves the rest exactly. That is of
// second order, and stable however small tau is.
#include <cmath>
#include <codims/flow.hpp>
#include <codims/plugin.hpp>

using namespace codims;

namespace {

// The particle's time and own velocity become the fourth and fifth arguments.
Schema bind_inertial(Binding& binding) {
  bind_flow(binding, 2);
  Schema result{
      {"time_instant", Type::real}, {"point", Type::vec3}, {"particle_velocity", Type::vec3}};
  for (const Field& field : {result[0], result[2]}) {
    const std::optional<Expr> column = binding.sibling(1, field.name);
    if (!column) {
      throw Error(ErrorKind::query, "inertial needs particles with the column " + field.name,
                  "SELECT *, vec3(0, 0, 0) AS particle_velocity FROM particles(...) has all");
    }
    binding.arguments().push_back(binding.planner().convert(*column, field.type));
  }
  for (const std::string name : {"dt", "tau"}) {
    const Value value = binding.planner().parameter(name);
    if (!value.type().is_number() || !std::isfinite(value.real()) || value.real() <= 0) {
      throw Error(ErrorKind::query, "inertial needs a positive parameter " + name,
                  "give it like -p " + name + "=0.01");
    }
    binding.options().set(name, value.real());
  }
  return result;
}

// A group is one particle. Its rows only say that it is in the flow, so the state is any of them.
class Inertial final : public Accumulator {
 public:
  Inertial(const Expr& call, Runtime& runtime)
      : flow_(open_flow(call.call, runtime)),
        dt_(call.call.options["dt"].real()),
        tau_(call.call.options["tau"].real()) {}

  void grow(std::size_t group_count) override {
    times_.resize(group_count, absent);
    points_.resize(group_count);
    velocities_.resize(group_count);
  }

  void add(std::span<const Row> groups, const Batch& arguments) override {
    merge(groups, {{arguments[3], arguments[1], arguments[4]}, arguments.rows});
  }

  void merge(std::span<const Row> groups, const Batch& states) override {
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (states[0].is_null(row) || states[2].is_null(row)) continue;
      const Row group = groups[row];
      const Vec3 point = states[1].values<Vec3>()[row];
      if (!std::isnan(times_[group]) && points_[group] != point) {
        throw Error(ErrorKind::query, "a group has several particles", "select part_id too");
      }
      times_[group] = states[0].values<double>()[row];
      points_[group] = point;
      velocities_[group] = states[2].values<Vec3>()[row];
    }
  }

  Batch states() override {
    Column times = Column::of<double>(times_);
    for (std::size_t i = 0; i < times_.size(); ++i) {
      times.writable_nulls()[i] = std::isnan(times_[i]);
    }
    return {{times, Column::of<Vec3>(points_), Column::of<Vec3>(velocities_)}, times_.size()};
  }

  Batch results() override {
    const std::vector<Vec3> at_start = sample(points_, 0);
    const std::vector<Vec3> in_middle = sample(points_after(dt_ / 2, at_start), dt_ / 2);
    points_ = points_after(dt_, in_middle);
    sample(points_, dt_);  // drops those that have left the flow
    for (std::size_t i = 0; i < times_.size(); ++i) {
      velocities_[i] = in_middle[i] + std::exp(-dt_ / tau_) * (velocities_[i] - in_middle[i]);
      times_[i] += dt_;
    }
    return states();
  }

 private:
  // The time of a group with no particle, or with one that cannot advance.
  static constexpr double absent = NAN;

  std::vector<Vec3> sample(const std::vector<Vec3>& points, double delay) {
    std::vector<double> times = times_;
    for (double& time : times) time += delay;
    std::vector<Vec3> fluid(points.size());
    std::vector<Flow::Sample> outcomes(points.size());
    flow_->sample(points, times, fluid, outcomes);
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (outcomes[i] != Flow::Sample::found) times_[i] = absent;
    }
    return fluid;
  }

  std::vector<Vec3> points_after(double delay, const std::vector<Vec3>& fluid) const {
    const double coasting = -tau_ * std::expm1(-delay / tau_);
    std::vector<Vec3> points(points_.size());
    for (std::size_t i = 0; i < points.size(); ++i) {
      points[i] = points_[i] + delay * fluid[i] + coasting * (velocities_[i] - fluid[i]);
    }
    return points;
  }

  std::shared_ptr<const Flow> flow_;
  double dt_;
  double tau_;
  std::vector<double> times_;
  std::vector<Vec3> points_;
  std::vector<Vec3> velocities_;
};

}  // namespace

CODIMS_PLUGIN(inertial, registry) {
  AggregateProgram inertial{
      {.name = "inertial",
       .arguments = {{"part_id", Type::any}, {"point", Type::vec3}, {"velocity", Type::vec3}},
       .traits = {.cost_per_row_ns = 100,
                  .summary = "A heavy particle's time_instant, point and particle_velocity one "
                             "step of dt later, under Stokes drag with the response time tau."}}};
  inertial.bind = bind_inertial;
  inertial.create = [](const Expr& call, Runtime& runtime) {
    return std::make_unique<Inertial>(call, runtime);
  };
  inertial.drops_null_groups = true;
  registry.add(inertial);
}
