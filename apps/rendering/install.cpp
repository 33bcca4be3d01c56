#include "apps/rendering/install.hpp"

#include <fmt/format.h>

#include <codims/registry.hpp>
#include <codims/text.hpp>

#include "apps/rendering/programs.hpp"
#include "apps/rendering/ray_caster.hpp"
#include "apps/rendering/volume_source.hpp"

namespace codims {
namespace {

void check_field(const VisSpec& spec, const Volume& volume) {
  const std::string& read = volume.assumed_field;
  if (spec.field.empty() || read.empty() || same_name(spec.field, read)) return;
  throw Error(ErrorKind::query,
              fmt::format("\"{}\" asks for the field \"{}\", but the blocks hold \"{}\"", spec.name,
                          spec.field, read),
              fmt::format("write blocks(..., field => {})", quote_text(spec.field)));
}

// Takes the first `count` of the arguments.
ScalarProgram raycast_program(std::size_t count) {
  ScalarProgram program{
      {.name = "raycast",
       .arguments = {{"block", handle_to<Block>()},
                     {"visspec", handle_to<VisSpec>()},
                     {"frame", Type::integer},
                     {"paths", handle_to<PathSet>()}},
       .traits = {.cost_per_row_ns = 5e7, .summary = "What one block adds to a picture."}},
      handle_to<PartialImage>()};
  program.arguments.resize(count);
  program.create = [count](const Expr& call, Runtime& runtime) {
    const auto caster = std::make_shared<RayCaster>([&runtime] { runtime.check_cancelled(); });
    return row_by_row(call.type, [caster, count](const Batch& in, std::size_t row) {
      const auto& block = object_at<Block>(in[0], row);
      const auto& spec = object_at<VisSpec>(in[1], row);
      check_field(spec, *block.volume());
      return caster->cast(block, spec, count > 2 ? in[2].values<std::int64_t>()[row] : 0,
                          count > 3 ? &object_at<PathSet>(in[3], row) : nullptr);
    });
  };
  return program;
}

}  // namespace

Kernel row_by_row(const Type& result, std::function<Value(const Batch&, std::size_t)> value_at) {
  return [result, value_at = std::move(value_at)](const Batch& arguments) {
    ColumnBuilder column(result);
    for (std::size_t row = 0; row < arguments.rows; ++row) column.append(value_at(arguments, row));
    return column.finish();
  };
}

void install_rendering(Registry& registry) {
  registry.add(blocks_program());
  registry.add(resample_program());
  for (const std::size_t arguments : {2, 3, 4}) registry.add(raycast_program(arguments));
  registry.add(composite_program());
  registry.add(handle_type<Block>());
  registry.add(handle_type<PartialImage>());
  registry.add(handle_type<Image>());
  install_histograms(registry);
  install_isosurfaces(registry);
  install_path_sets(registry);
  install_vis_specs(registry);
}

}  // namespace codims
