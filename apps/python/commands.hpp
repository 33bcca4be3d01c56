#pragma once

#include <map>
#include <string>
#include <variant>

#include "apps/cli/command.hpp"

// The commands of the command line that Python has too. An option is named as its flag is, with
// underscores for hyphens.
namespace codims::python {

// A value is the text that would be typed, or whether a switch is on.
using Keywords = std::map<std::string, std::variant<bool, std::string>>;

cli::Command command_named(const std::string& name);
std::string keyword_of(const cli::Flag& flag);

// Throws a usage error for a wrong name or value, or a missing option.
Options options_of(const cli::Command& command, const Keywords& keywords);

}  // namespace codims::python
