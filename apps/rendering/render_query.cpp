#include "apps/rendering/render_query.hpp"

#include <fmt/format.h>

#include <vector>

namespace codims {

std::string render_query(const Options& options) {
  std::vector<std::string> view;
  if (options.has("view")) view.push_back(options["view"].to_sql());
  if (options.has("orbit")) view.push_back("orbit => " + options["orbit"].to_sql());
  const std::string spec = fmt::format("visspec({})", fmt::join(view, ", "));

  std::string source = options["data"].to_sql();
  for (const char* name : {"field", "blocks"}) {
    if (options.has(name)) source += fmt::format(", {} => {}", name, options[name].to_sql());
  }
  if (!view.empty()) source += fmt::format(", frames => frame_count({})", spec);
  return fmt::format(
      "SELECT time, frame, composite(raycast(block, {}, frame)) AS picture\n"
      "FROM blocks({})\n"
      "{}GROUP BY time, frame",
      spec, source, options.has("time") ? "WHERE time = " + options["time"].to_sql() + "\n" : "");
}

}  // namespace codims
