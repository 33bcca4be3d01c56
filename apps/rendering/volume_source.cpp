#include "apps/rendering/volume_source.hpp"

#include <fmt/format.h>

#include <codims/registry.hpp>
#include <codims/warm.hpp>

#include "apps/rendering/programs.hpp"
#include "wrappers/anatomy.hpp"
#include "wrappers/components.hpp"
#include "wrappers/raw/raw.hpp"
#ifdef CODIMS_WITH_TRACING
#include "apps/tracing/resample/resample.hpp"
#endif

namespace codims {
namespace {

constexpr const char* resampled_option = "resampled";
constexpr const char* signs_option = "signs";

std::string wanted_field(const Options& options) {
  const Value& name = options.has("field") ? options["field"] : options[vis_spec_field_option];
  return name.is_null() ? "" : name.text();
}

std::string source_key(const Options& options) {
  std::string key = options["path"].to_sql() + raw_arguments(options);
  for (const char* name : {signs_option, resampled_option, "resolution", "low", "high", "smooth"}) {
    key += ' ' + options[name].to_sql();
  }
  return key;
}

std::shared_ptr<const Dataset> as_volume(std::shared_ptr<const Dataset> source,
                                         const Options& options,
                                         [[maybe_unused]] Runtime& runtime) {
  if (options.has(signs_option)) source = mirrored(source, options[signs_option].vec3());
  if (!options.has(resampled_option) &&
      std::holds_alternative<UniformGrid>(source->geometry(0)->shape)) {
    return source;
  }
#ifdef CODIMS_WITH_TRACING
  return tracing::resampled(std::move(source), options, runtime);
#else
  throw Error(ErrorKind::data,
              fmt::format("\"{}\" must be resampled, which this build cannot do", source->path()),
              "build CoDIMS with CODIMS_TRACING on");
#endif
}

}  // namespace

std::string volume_key(const Options& options) {
  return fmt::format("volume {} {}", source_key(options), wanted_field(options));
}

std::shared_ptr<const Dataset> open_volume(const Options& options, Runtime& runtime) {
  Runtime& warm = warm_runtime(runtime, options["path"].text());
  open_called_dataset(options, runtime);  // so that the statement counts it among its inputs
  const std::shared_ptr<const Dataset> file = open_called_dataset(options, warm);
  const std::shared_ptr<const Dataset> source = with_component(file, wanted_field(options));
  // All whole fields share one index of a mesh's cells.
  return warm.shared<const Dataset>(
      source == file ? "volumes " + source_key(options) : volume_key(options),
      [&] { return as_volume(source, options, warm); });
}

void bind_volume(Options& options, Runtime& runtime) {
  if (!options.has("space")) return;
  warm_runtime(runtime, options["path"].text());
  options.set(signs_option,
              signs_toward(*open_called_dataset(options, runtime), options["space"].text()));
}

TableProgram resample_program() {
  TableProgram program{
      {.name = "resample",
       .options = {{"path", Type::text, Option::required},
                   {"field", Type::text},
                   {"resolution"},
                   {"low", Type::vec3},
                   {"high", Type::vec3},
                   {"smooth", Type::boolean},
                   {"blocks", Type::integer},
                   {"frames", Type::integer},
                   {"space", Type::text}},
       .traits = {.summary = "A mesh's field on a uniform grid, as rows of blocks, "
                             "with NaN outside the mesh.",
                  .site = Site::any_node}}};
  program.bind = [](Plan& node, Planner& planner) {
    node.call.program = "blocks";
    node.call.options.set(resampled_option, true);
    planner.runtime().registry().table(node.call).bind(node, planner);
  };
  return program;
}

}  // namespace codims
