#include <codims/text.hpp>

#include "apps/cli/command.hpp"
#include "wrappers/raw/raw.hpp"

namespace codims::cli {

std::vector<Flag> with_raw_flags(std::vector<Flag> own) {
  own.insert(own.end(), {{"--size", Type::text, "Of a raw file: its points, such as 256x256x113"},
                         {"--type", Type::text, "Of a raw file: uint8, int16, float32 and so on"},
                         {"--spacing", Type::text, "Of a raw file: the distances, such as 1,1,2.5"},
                         {"--origin", Type::text, "Of a raw file: the place of its first point"},
                         {"--endian", Type::text, "Of a raw file: little (the default) or big"},
                         {"--skip", Type::integer, "Of a raw file: the bytes before its values"}});
  return own;
}

Command info_command() {
  return {
      .name = "info",
      .summary = "Show a file's fields, bounds, times, cell types and ranges",
      .flags = with_raw_flags({{"DATA", Type::text, "A mesh, volume, time series or table", true}}),
      .query = [](const Options& given) {
        return "SELECT * FROM info(" + quote_text(given["data"].text()) + raw_arguments(given) +
               ")";
      }};
}

}  // namespace codims::cli
