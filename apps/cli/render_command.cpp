#include <fmt/core.h>

#include <codims/error.hpp>
#include <codims/text.hpp>

#include "apps/cli/command.hpp"
#include "apps/rendering/render_query.hpp"

namespace codims::cli {
namespace {

void check_counts(const Options& given) {
  for (const char* name : {"orbit", "blocks"}) {
    if (given.has(name) && given[name].integer() < 1) {
      throw Error(ErrorKind::usage, fmt::format("--{} must be at least 1", name));
    }
  }
}

void check_saved_view(const Value& path) {
  if (path.is_null() || lower_case(path.text()).ends_with(".xml")) return;
  throw Error(ErrorKind::usage, "--save-view takes a path that ends in .xml");
}

const Flag volume_flag = {"DATA", Type::text, "A volume or a mesh, or a time series of them", true};
const Flag time_flag = {"--time", Type::real, "Take only the snapshot at this time"};
const Flag resolution_flag = {
    "--resolution", Type::text,
    "Resample with this many points along the longest side, or such as 200x100x50"};
const Flag space_flag = {"--space", Type::text,
                         "Give a medical scan the positions of RAS, LPS or LAS"};
const Flag blocks_flag = {"--blocks", Type::integer, "Cut the volume into this many blocks"};

}  // namespace

Command render_command() {
  return {
      .name = "render",
      .summary = "Draw a volume to .png or .mp4; {frame} and {time} expand in the output's path",
      .flags = with_raw_flags(
          {volume_flag,
           {"VIEW", Type::text, "A visSpec; what it leaves out comes from the data"},
           {"--orbit", Type::integer, "Turn the camera once around, in this many frames"},
           {"--field", Type::text, "The field to show, or a component such as U.x"},
           {"--paths", Type::text, "Draw the paths in this file of a trace, too"},
           {"--save-view", Type::text, "Write the whole visSpec to this .xml file"},
           time_flag,
           resolution_flag,
           space_flag,
           blocks_flag}),
      .query =
          [](const Options& given) {
            check_counts(given);
            check_saved_view(given["save-view"]);
            return render_query(given);
          },
      .needs_output = true};
}

Command isosurface_command() {
  return {.name = "isosurface",
          .summary = "Extract a surface to .ply, .vtp or .stl; {time} expands in the output's path",
          .flags = with_raw_flags({volume_flag,
                                   {"--value", Type::real, "The value on the surface", true},
                                   {"--field", Type::text, "The field that has the value"},
                                   time_flag,
                                   resolution_flag,
                                   space_flag,
                                   blocks_flag}),
          .query =
              [](const Options& given) {
                check_counts(given);
                return isosurface_query(given);
              },
          .needs_output = true};
}

}  // namespace codims::cli
