#include "apps/python/commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <codims/error.hpp>

#include "apps/cli/upload_options.hpp"

namespace codims::python {

cli::Command command_named(const std::string& name) {
  if (name == "upload") return {.name = name, .flags = cli::upload_flags()};
  cli::Command command = name == "trace"    ? cli::trace_command()
                         : name == "render" ? cli::render_command()
                         : name == "info"   ? cli::info_command()
                                            : cli::isosurface_command();
  command.flags.push_back({"--output", Type::text, "Write the result to this file instead"});
  return command;
}

std::string keyword_of(const cli::Flag& flag) {
  std::string keyword = cli::key_of(flag);
  std::replace(keyword.begin(), keyword.end(), '-', '_');
  return keyword;
}

Options options_of(const cli::Command& command, const Keywords& keywords) {
  std::vector<std::string> known;
  Options given;
  for (const cli::Flag& flag : command.flags) {
    const std::string& keyword = known.emplace_back(keyword_of(flag));
    const auto found = keywords.find(keyword);
    if (found == keywords.end()) {
      if (!flag.required) continue;
      throw Error(ErrorKind::usage, fmt::format("{} needs \"{}\"", command.name, keyword));
    }
    const bool* on = std::get_if<bool>(&found->second);
    const std::string text =
        on == nullptr ? std::get<std::string>(found->second) : (*on ? "True" : "False");
    if (flag.type == Type::boolean) {
      if (on == nullptr) cli::refuse_value(keyword, "True or False", text);
      if (*on) given.set(cli::key_of(flag), true);
    } else {
      given.set(cli::key_of(flag), cli::typed_value({keyword, flag.type}, text));
    }
  }
  for (const auto& [keyword, value] : keywords) {
    if (std::find(known.begin(), known.end(), keyword) != known.end()) continue;
    throw Error(ErrorKind::usage,
                fmt::format("{} has no option named \"{}\"", command.name, keyword),
                suggest(keyword, known));
  }
  return given;
}

}  // namespace codims::python
