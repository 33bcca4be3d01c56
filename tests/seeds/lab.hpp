#pragma once

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <codims/text.hpp>

#include "apps/tracing/field/vectors.hpp"
#include "tests/support/session.hpp"

namespace codims::testing {

// A session with flows in files, whose velocities are SQL expressions of x, y and z.
struct Lab {
  // On the cube from -1 to 1. These return the path as a literal.
  std::string steady(const std::string& velocity, const std::string& name = "flow.vti") {
    std::string path = quote_text(scratch.path(name));
    session.run(
        fmt::format("COPY (SELECT point, {} AS u FROM seed_lattice(vec3(-1, -1, -1), "
                    "vec3(1, 1, 1), vec3(3, 3, 3))) TO {}",
                    velocity, path));
    return path;
  }

  // Uniform flows along x: pairs of time and speed.
  std::string series(const std::vector<std::pair<double, double>>& speeds) {
    std::string entries;
    for (const auto& [time, speed] : speeds) {
      const std::string name = fmt::format("at{}.vti", time);
      steady(fmt::format("vec3({}, 0, 0)", speed), name);
      entries += fmt::format("<DataSet timestep='{}' file='{}'/>", time, name);
    }
    return file("series.pvd",
                "<VTKFile type='Collection'><Collection>" + entries + "</Collection></VTKFile>");
  }

  std::string file(std::string_view name, std::string_view bytes) const {
    return quote_text(scratch.write(name, bytes));
  }

  bool refuses(const std::string& query, std::string_view part) {
    const std::string message = session.error(query);
    const bool found = message.find(part) != std::string::npos;
    if (!found) MESSAGE(message);
    return found;
  }

  Scratch scratch;
  Session session;
};

inline Result run_recipe(Session& session, const std::string& name, const Options& parameters) {
  for (const auto& [parameter, value] : parameters) session.set(parameter, value);
  return session.run(read_file(source_path("examples/recipes/" + name + ".sql")));
}

using Lines = std::vector<std::string>;

inline doctest::Approx about(double value) { return doctest::Approx(value).epsilon(1e-6); }

}  // namespace codims::testing
