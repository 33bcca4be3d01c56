#include "apps/cli/usage.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace codims::cli {
namespace {

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    if (letter == '\\')
      escaped += "\\e";
    else if (letter == '\'')
      escaped += "\\(aq";
    else if (letter == '-')
      escaped += "\\-";
    else
      escaped += letter;
  }
  return escaped;
}

std::string roff_heading(const Usage::Argument& argument, std::span<const std::string> spellings) {
  std::vector<std::string> words;
  if (!spellings.empty()) {
    words.push_back("\\fB" + roff(fmt::format("{}", fmt::join(spellings, ", "))) + "\\fR");
  }
  if (!argument.value.empty()) words.push_back("\\fI" + roff(argument.value) + "\\fR");
  return fmt::format("{}", fmt::join(words, " "));
}

std::string roff_synopsis(const Usage& usage) {
  std::string line = "\\fB" + roff(usage.command) + "\\fR";
  for (const Usage::Argument& argument : usage.arguments) {
    const std::span<const std::string> all = argument.spellings;
    if (argument.required)
      line += " " + roff_heading(argument, all.first(all.empty() ? 0 : 1));
    else if (all.empty())
      line += " [" + roff_heading(argument, all) + "]";
  }
  return line + " [\\fIOPTION\\fR]...\n";
}

// Those that the program itself has explained are only named.
std::string roff_arguments(const Usage& usage, std::span<const Usage::Argument> explained = {}) {
  std::string text;
  std::vector<std::string> named;
  for (const Usage::Argument& argument : usage.arguments) {
    if (std::find(explained.begin(), explained.end(), argument) != explained.end()) {
      named.push_back(argument.spellings.back());
    } else {
      text += fmt::format(".TP\n{}\n{}\n", roff_heading(argument, argument.spellings),
                          roff(argument.help));
    }
  }
  return named.empty() ? text : text + ".TP\n" + roff_heading({}, named) + "\nSee OPTIONS\n";
}

}  // namespace

std::string man_page(std::span<const Usage> usages, std::string_view version) {
  std::string commands;
  for (const Usage& usage : usages.subspan(1)) {
    if (!usage.subcommands.empty()) continue;
    commands += fmt::format(".SS {}\n{}.PP\n{}.\n{}", roff(usage.command), roff_synopsis(usage),
                            roff(usage.summary), roff_arguments(usage, usages[0].arguments));
  }
  return fmt::format(R"(.TH CODIMS 1 "" "CoDIMS {}"
.nh
.ad l
.SH NAME
codims \- {}
.SH SYNOPSIS
\fBcodims\fR [\fICOMMAND\fR] [\fIOPTION\fR]...
.SH DESCRIPTION
With no command, codims is a shell for queries, or runs the script piped into it.
.SH OPTIONS
{}.SH COMMANDS
{}.SH ENVIRONMENT
.TP
.B CODIMS_HOME
The folder of the catalog, your key and the embedded depot; by default, ~/.local/share/codims.
.SH EXIT STATUS
0 for success, 1 for a failed job, and 2 for a wrong call.
.SH SEE ALSO
The manual, in share/doc/codims under the folder where codims is installed.
)",
                     version, roff(usages[0].summary), roff_arguments(usages[0]), commands);
}

std::string bash_completion(std::span<const Usage> usages) {
  std::string tables;
  for (const Usage& usage : usages) {
    std::string flags;
    std::string with_values;
    for (const Usage::Argument& argument : usage.arguments) {
      for (const std::string& spelling : argument.spellings) {
        flags += spelling + ' ';
        if (!argument.value.empty()) with_values += spelling + ' ';
      }
    }
    tables += fmt::format("  commands['{0}']='{1}' flags['{0}']='{2}' with_values['{0}']='{3}'\n",
                          usage.command, fmt::join(usage.subcommands, " "), flags, with_values);
  }
  return "_codims() {\n  local -A commands flags with_values\n" + tables + R"(
  local word command=codims choices=
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ " ${commands[$command]} " == *" $word "* ]]; then command+=" $word"; fi
  done
  # With no choices, bash offers files.
  if [[ " ${with_values[$command]}" != *" $3 "* ]]; then
    if [[ $2 == -* ]]; then choices=${flags[$command]}; else choices=${commands[$command]}; fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$2")
}
complete -o default -F _codims codims
)";
}

}  // namespace codims::cli
