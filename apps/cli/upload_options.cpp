#include "apps/cli/upload_options.hpp"

#include "engine/catalog/catalog.hpp"
#ifdef CODIMS_WITH_RENDERING
#include "apps/rendering/volume_series.hpp"
#endif

namespace codims::cli {

std::string text_or_empty(const Options& given, std::string_view name) {
  return given.has(name) ? given[name].text() : "";
}

std::optional<std::size_t> count_if_given(const Options& given, std::string_view name) {
  if (!given.has(name)) return std::nullopt;
  return std::max<std::int64_t>(0, given[name].integer());
}

std::vector<Flag> upload_flags() {
  return {{"DATA", Type::text, "A file, or a quoted pattern such as 'step_*.nrrd'", true},
          {"-o,--output", Type::text, "The exNode to write: .xnd, or .xnd.gz", true},
          {"--grid", Type::text, "The grid to store it on; by default, a depot on this machine"},
          {"--replicas", Type::integer, "How many depots hold each block; by default 3 on a grid"},
          {"--blocks", Type::integer, "Cut each snapshot of a volume into this many blocks"},
          {"--as-files", Type::boolean, "Keep the files' own bytes, even of a mesh or volume"}};
}

sharing::UploadOptions upload_options(const Options& given, Control& control) {
  sharing::UploadOptions options{given["data"].text(),
                                 given["output"].text(),
                                 text_or_empty(given, "grid"),
                                 count_if_given(given, "replicas"),
                                 count_if_given(given, "blocks"),
                                 given.has("as-files"),
                                 &control.catalog().history()};
#ifdef CODIMS_WITH_RENDERING
  options.summarize = summary_to_store;
#endif
  return options;
}

}  // namespace codims::cli
