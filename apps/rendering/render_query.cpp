#include "apps/rendering/render_query.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <codims/text.hpp>
#include <vector>

#include "wrappers/raw/raw.hpp"

namespace codims {
namespace {

std::string from_blocks(const Options& options, const std::string& more_arguments) {
  std::string source = options["data"].to_sql();
  for (const char* name : {"field", "resolution", "space", "blocks"}) {
    if (options.has(name)) source += fmt::format(", {} => {}", name, options[name].to_sql());
  }
  return fmt::format("FROM {}({}{}{}){}", options.has("resolution") ? "resample" : "blocks", source,
                     raw_arguments(options), more_arguments,
                     options.has("time") ? "\nWHERE time = " + options["time"].to_sql() : "");
}

std::string vis_spec_call(const Options& options) {
  const bool is_text = options.has("view_text") ||
                       (options.has("view") && trim(options["view"].text()).starts_with('<'));
  std::vector<std::string> arguments;
  if (const Value& view = options[options.has("view_text") ? "view_text" : "view"];
      !view.is_null()) {
    arguments.push_back(view.to_sql());
  }
  if (options.has("orbit")) arguments.push_back("orbit => " + options["orbit"].to_sql());
  return fmt::format("{}({})", is_text ? "parse_visspec" : "visspec", fmt::join(arguments, ", "));
}

std::string paths_argument(const Options& options) {
  if (options.has("path_set")) return fmt::format(",\n  ({})", options["path_set"].text());
  const Value& file = options["paths"];
  if (file.is_null()) return "";
  const std::string name = lower_case(file.text());
  if (name.ends_with(".vtp") || name.ends_with(".vtk")) {
    return fmt::format(", read_path_set({})", file.to_sql());
  }
  return fmt::format(",\n  (SELECT path_set(part_id, step, vec3(x, y, z)) FROM {})", file.to_sql());
}

std::string save_view_statement(const Options& options) {
  if (!options.has("save-view")) return "";
  return fmt::format(";\nCOPY (SELECT complete_visspec(block, {}{})\n{} LIMIT 1) TO {}",
                     vis_spec_call(options),
                     options.has("field") ? ", field => " + options["field"].to_sql() : "",
                     from_blocks(options, ""), options["save-view"].to_sql());
}

}  // namespace

std::string render_query(const Options& options) {
  const std::string spec = vis_spec_call(options);
  const std::string frames =
      spec == "visspec()" ? "" : fmt::format(", frames => frame_count({})", spec);
  return fmt::format(
      "SELECT time, frame, composite(raycast(block, {}, frame{})) AS picture\n{}\n"
      "GROUP BY time, frame{}",
      spec, paths_argument(options), from_blocks(options, frames), save_view_statement(options));
}

std::string isosurface_query(const Options& options) {
  return fmt::format("SELECT time, frame, isosurface(block, {}) AS surface\n{}",
                     options["value"].to_sql(), from_blocks(options, ""));
}

}  // namespace codims
