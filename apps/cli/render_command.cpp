#include <fmt/core.h>

#include <codims/error.hpp>

#include "apps/cli/command.hpp"
#include "apps/rendering/render_query.hpp"

namespace codims::cli {
namespace {

std::string query_of(const Options& given) {
  for (const char* name : {"orbit", "blocks"}) {
    if (given.has(name) && given[name].integer() < 1) {
      throw Error(ErrorKind::usage, fmt::format("--{} must be at least 1", name));
    }
  }
  return render_query(given);
}

}  // namespace

Command render_command() {
  return {.name = "render",
          .summary = "Draw a volume; {frame} and {time} expand in the output's path",
          .flags = {{"DATA", Type::text, "A volume, or a time series of volumes", true},
                    {"VIEW", Type::text, "A visSpec; what it leaves out comes from the data"},
                    {"--orbit", Type::integer, "Turn the camera once around, in this many frames"},
                    {"--field", Type::text, "The field to show"},
                    {"--time", Type::real, "Draw only the snapshot at this time"},
                    {"--blocks", Type::integer, "Cut the volume into this many blocks"}},
          .query = query_of,
          .needs_output = true};
}

}  // namespace codims::cli
