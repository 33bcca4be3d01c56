#pragma once

#include <codims/registry.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

// The tracer's field sampler, for plug-ins that move particles by rules of their own.
namespace codims {

// Velocity as a function of place and time. Safe to use from several threads.
class Flow : public Object {
 public:
  enum class Sample : std::uint8_t { found, outside, out_of_time };

  std::string type_name() const final { return "FLOW"; }

  // The times of the snapshots, ascending. A flow with one snapshot holds at all times.
  virtual std::span<const double> times() const = 0;

  // Interpolates as the tracer does: within the point's cell, and linearly between snapshots.
  // The spans have equal lengths. The velocity is zero unless the outcome is `found`.
  virtual void sample(std::span<const Vec3> points, std::span<const double> times,
                      std::span<Vec3> velocities, std::span<Sample> outcomes) const = 0;
};

// While binding a call: notes in its options which flow an argument is the velocity of. Throws
// unless the argument is the `velocity` column of velocities(...), unchanged and unfiltered.
inline void bind_flow(Binding& binding, std::size_t velocity_argument) {
  const Origin origin = binding.origin(velocity_argument);
  const bool is_velocity = origin.table != nullptr && origin.table->call.program == "velocities" &&
                           origin.column->name == "velocity";
  if (!is_velocity || origin.filtered) {
    throw Error(
        ErrorKind::query,
        std::string("the velocity must come straight from velocities(...), and this one is ") +
            (is_velocity ? "filtered" : "computed or from another relation"),
        "a step samples the flow beyond its own rows; build that flow with "
        "flow(cells => query, velocities => query), and pass it to cells and velocities",
        binding.arguments()[velocity_argument].range);
  }
  for (const char* option : {"flow", "field"}) {
    binding.options().set(option, origin.table->call.options[option]);
  }
}

// While creating the program: the flow that bind_flow noted.
inline std::shared_ptr<const Flow> open_flow(const Call& call, Runtime& runtime) {
  const Expr sampler{.kind = Expr::Kind::call, .call = {"flow_sampler", call.options}};
  const Column flow = runtime.registry().scalar(sampler.call).create(sampler, runtime)({{}, 1});
  return std::static_pointer_cast<const Flow>(flow.values<Handle>()[0].object->shared_from_this());
}

}  // namespace codims
