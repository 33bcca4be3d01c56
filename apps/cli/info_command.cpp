#include <codims/text.hpp>

#include "apps/cli/command.hpp"

namespace codims::cli {

Command info_command() {
  return {.name = "info",
          .summary = "Show a file's fields, bounds, times, cell types and ranges",
          .flags = {{"DATA", Type::text, "A mesh, volume, time series or table", true}},
          .query = [](const Options& given) {
            return "SELECT * FROM info(" + quote_text(given["data"].text()) + ")";
          }};
}

}  // namespace codims::cli
