#pragma once

#include <optional>
#include <span>

#include "apps/cli/command.hpp"
#include "engine/control.hpp"

namespace codims::cli {

struct Invocation {
  const Command* command = nullptr;  // null if none is named
  Options given;
  std::vector<Options::Entry> parameters;
  std::vector<std::string> plugins;
  ControlOptions control;
  RunOptions run;
};

// Nothing if the user asked for help or the version, which have then been printed. Throws a usage
// error for a wrong call.
std::optional<Invocation> read_command_line(std::span<char*> arguments,
                                            std::span<const Command> commands);

}  // namespace codims::cli
