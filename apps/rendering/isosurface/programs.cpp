#include "apps/rendering/programs.hpp"

#include <fmt/core.h>

#include <cmath>
#include <codims/registry.hpp>

#include "apps/rendering/isosurface/extract.hpp"

namespace codims {
namespace {

ScalarProgram isosurface_program() {
  ScalarProgram program{
      {.name = "isosurface",
       .arguments = {{"block", handle_to<Block>()}, {"value", Type::real}},
       .traits = {.cost_per_row_ns = 2e7,
                  .summary = "The surface on which a block's values equal the given one."}},
      handle_to<Surface>()};
  program.create = [](const Expr& call, Runtime& runtime) {
    return row_by_row(call.type, [&runtime](const Batch& in, std::size_t row) {
      const double value = in[1].values<double>()[row];
      if (!std::isfinite(value)) {
        throw Error(ErrorKind::query, fmt::format("an isovalue must be finite, not {}", value));
      }
      return extract_isosurface(object_at<Block>(in[0], row), value,
                                [&runtime] { runtime.check_cancelled(); });
    });
  };
  return program;
}

Value triangle_count_of(const Surface& surface) { return surface.triangles.size(); }

Value area_of(const Surface& surface) {
  double area = 0;
  for (const Surface::Triangle& triangle : surface.triangles) {
    const Vec3 v = surface.perpendicular(triangle);
    area += std::sqrt(v.x * v.x + v.y * v.y + v.z * v.z) / 2;
  }
  return area;
}

ScalarProgram measure_program(const char* name, const char* summary, const Type& result,
                              Value (*measure)(const Surface&)) {
  ScalarProgram program{{.name = name,
                         .arguments = {{"surface", handle_to<Surface>()}},
                         .traits = {.cost_per_row_ns = 1e5, .summary = summary}},
                        result};
  program.create = [measure](const Expr& call, Runtime&) {
    return row_by_row(call.type, [measure](const Batch& in, std::size_t row) {
      return measure(object_at<Surface>(in[0], row));
    });
  };
  return program;
}

}  // namespace

void install_isosurfaces(Registry& registry) {
  registry.add(isosurface_program());
  registry.add(measure_program("triangle_count", "The number of a surface's triangles.",
                               Type::integer, triangle_count_of));
  registry.add(measure_program("surface_area", "The area of a surface.", Type::real, area_of));
  registry.add(handle_type<Surface>());
}

}  // namespace codims
