#include "apps/rendering/render_query.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "wrappers/raw/raw.hpp"

namespace codims {
namespace {

std::string from_blocks(const Options& options, const std::string& more_arguments) {
  std::string source = options["data"].to_sql();
  for (const char* name : {"field", "resolution", "blocks"}) {
    if (options.has(name)) source += fmt::format(", {} => {}", name, options[name].to_sql());
  }
  return fmt::format("FROM {}({}{}{}){}", options.has("resolution") ? "resample" : "blocks", source,
                     raw_arguments(options), more_arguments,
                     options.has("time") ? "\nWHERE time = " + options["time"].to_sql() : "");
}

}  // namespace

std::string render_query(const Options& options) {
  std::vector<std::string> view;
  if (options.has("view")) view.push_back(options["view"].to_sql());
  if (options.has("orbit")) view.push_back("orbit => " + options["orbit"].to_sql());
  const std::string spec = fmt::format("visspec({})", fmt::join(view, ", "));

  const std::string frames = view.empty() ? "" : fmt::format(", frames => frame_count({})", spec);
  return fmt::format(
      "SELECT time, frame, composite(raycast(block, {}, frame)) AS picture\n{}\n"
      "GROUP BY time, frame",
      spec, from_blocks(options, frames));
}

std::string isosurface_query(const Options& options) {
  return fmt::format("SELECT time, frame, isosurface(block, {}) AS surface\n{}",
                     options["value"].to_sql(), from_blocks(options, ""));
}

}  // namespace codims
