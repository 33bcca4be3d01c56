#include "apps/rendering/install.hpp"

#include <fmt/core.h>

#include <codims/files.hpp>
#include <codims/registry.hpp>
#include <codims/text.hpp>

#include "apps/rendering/programs.hpp"
#include "apps/rendering/ray_caster.hpp"
#include "apps/rendering/volume_source.hpp"

namespace codims {
namespace {

Type vis_spec_type() { return Type::handle_to(VisSpec::handle_name); }

std::int64_t orbit_of(const Options& options) {
  if (!options.has("orbit")) return 0;
  const std::int64_t frames = options["orbit"].integer();
  if (frames < 1 || frames > max_frames) {
    throw Error(ErrorKind::query,
                fmt::format("an orbit has from 1 to {} frames, not {}", max_frames, frames));
  }
  return frames;
}

// A statement reads each file once, so the file may be a pipe.
std::shared_ptr<const VisSpec> load_vis_spec(const std::string& path, std::int64_t orbit,
                                             Runtime& runtime) {
  return runtime.shared<const VisSpec>(fmt::format("visspec {} {}", orbit, path), [&] {
    return VisSpec::parse(InputFile::open(path).text(), path, orbit);
  });
}

ScalarProgram vis_spec_program(std::vector<Argument> arguments) {
  ScalarProgram program{{.name = "visspec",
                         .arguments = std::move(arguments),
                         .options = {{"orbit", Type::integer}},
                         .traits = {.cost_per_row_ns = 1e3,
                                    .summary = "The visSpec in a file, or the default one.",
                                    .site = Site::client}},
                        vis_spec_type()};
  program.create = [](const Expr& call, Runtime& runtime) {
    const std::int64_t orbit = orbit_of(call.call.options);
    return row_by_row(call.type, [orbit, &runtime](const Batch& in, std::size_t row) {
      if (in.columns.empty()) return VisSpec::parse("<visSpec/>", "default", orbit);
      return load_vis_spec(in[0].get(row).text(), orbit, runtime);
    });
  };
  return program;
}

ScalarProgram frame_count_program() {
  ScalarProgram program{
      {.name = "frame_count",
       .arguments = {{"visspec", vis_spec_type()}},
       .traits = {.summary = "The number of frames in a visSpec's camera path or orbit."}},
      Type::integer};
  program.create = [](const Expr& call, Runtime&) {
    return row_by_row(call.type, [](const Batch& in, std::size_t row) {
      return in[0].values<Handle>()[row].as<VisSpec>().frame_count();
    });
  };
  return program;
}

void check_field(const VisSpec& spec, const Volume& volume) {
  const std::string& read = volume.assumed_field;
  if (spec.field.empty() || read.empty() || same_name(spec.field, read)) return;
  throw Error(ErrorKind::query,
              fmt::format("\"{}\" asks for the field \"{}\", but the blocks hold \"{}\"", spec.name,
                          spec.field, read),
              fmt::format("write blocks(..., field => {})", quote_text(spec.field)));
}

ScalarProgram raycast_program(bool takes_frame) {
  ScalarProgram program{
      {.name = "raycast",
       .arguments = {{"block", Type::handle_to(Block::handle_name)}, {"visspec", vis_spec_type()}},
       .traits = {.cost_per_row_ns = 5e7, .summary = "What one block adds to a picture."}},
      Type::handle_to(PartialImage::handle_name)};
  if (takes_frame) program.arguments.push_back({"frame", Type::integer});
  program.create = [takes_frame](const Expr& call, Runtime& runtime) {
    const auto caster = std::make_shared<RayCaster>([&runtime] { runtime.check_cancelled(); });
    return row_by_row(call.type, [caster, takes_frame](const Batch& in, std::size_t row) {
      const auto& block = in[0].values<Handle>()[row].as<Block>();
      const auto& spec = in[1].values<Handle>()[row].as<VisSpec>();
      check_field(spec, *block.volume());
      return caster->cast(block, spec, takes_frame ? in[2].values<std::int64_t>()[row] : 0);
    });
  };
  return program;
}

template <class T>
HandleType handle_type() {
  return {T::handle_name, T::decode};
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
  registry.add(vis_spec_program({}));
  registry.add(vis_spec_program({{"path", Type::text}}));
  registry.add(frame_count_program());
  registry.add(raycast_program(false));
  registry.add(raycast_program(true));
  registry.add(composite_program());
  registry.add(field_from_vis_spec());
  registry.add(handle_type<Block>());
  registry.add(handle_type<VisSpec>());
  registry.add(handle_type<PartialImage>());
  registry.add(handle_type<Image>());
  install_isosurfaces(registry);
}

}  // namespace codims
