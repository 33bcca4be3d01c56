#pragma once

#include "apps/cli/terminal.hpp"
#include "engine/control.hpp"

namespace codims::cli {

// Runs the statements and dot commands on standard input. At a terminal it prompts for them and
// goes on after an error. Otherwise they are a script, and the first error is thrown.
void run_shell(Control& control, Terminal& terminal, const RunOptions& options);

}  // namespace codims::cli
