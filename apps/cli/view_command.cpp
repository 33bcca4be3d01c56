#include <fmt/format.h>

#include <codims/error.hpp>
#include <sstream>

#include "apps/cli/command.hpp"
#include "apps/web/server/viewer.hpp"

namespace codims::cli {
namespace {

int view(const Options& given) {
  const auto text = [&](const char* name) { return given.has(name) ? given[name].text() : ""; };
  const auto list = [&](const char* name) {
    std::vector<std::string> parts;
    std::istringstream stream(text(name));
    for (std::string part; std::getline(stream, part, ':');) parts.push_back(part);
    return parts;
  };
  const auto count = [&](const char* name, int least, int most) {
    if (!given.has(name)) return 0;
    const std::int64_t value = given[name].integer();
    if (value >= least && value <= most) return static_cast<int>(value);
    throw Error(ErrorKind::usage,
                fmt::format("--{} takes {} to {}, not {}", name, least, most, value));
  };
  web::run_viewer(
      {.data = text("data"),
       .view = text("view"),
       .field = text("field"),
       .folders = list("allow"),
       .port = count("port", 0, 65535),
       .public_url = text("public-url"),
       .control = {.threads = static_cast<std::size_t>(count("threads", 1, 4096)),
                   .memory_limit = given.has("memory") ? parse_size("--memory", text("memory")) : 0,
                   .grid = text("grid")},
       .plugins = list("plugin")});
}

}  // namespace

Command view_command() {
  return {
      .name = "view",
      .summary = "Serve the viewer, a web page for volumes, flows and queries",
      .flags = {{"DATA", Type::text, "A volume, flow or exNode to open, or a folder to serve"},
                {"VIEW", Type::text, "A visSpec to open it with"},
                {"--field", Type::text, "The field to show first"},
                {"--allow", Type::text, "More folders that the page may read and write: DIR[:DIR]"},
                {"--port", Type::integer, "The port on loopback; by default, any free one"},
                {"--public-url", Type::text, "The address at which a TLS proxy shows the page"},
                {"--grid", Type::text, "The grid file of the nodes to use"},
                {"--threads", Type::integer,
                 "Threads of each query; by default, one for each core"},
                {"--memory", Type::text, "Fail a query rather than use more than this, such as 4G"},
                {"--plugin", Type::text, "Plug-ins for the page's queries: LIBRARY[:LIBRARY]"}},
      .action = view};
}

}  // namespace codims::cli
