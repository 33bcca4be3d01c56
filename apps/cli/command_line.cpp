#include "apps/cli/command_line.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <codims/text.hpp>

#include "apps/cli/usage.hpp"

namespace codims::cli {
namespace {

void add_flag(CLI::App& app, const Flag& flag, Options& given) {
  const std::string key = key_of(flag);
  if (flag.type == Type::boolean) {
    app.add_flag_callback(
        flag.spelling, [key, &given] { given.set(key, true); }, flag.help);
    return;
  }
  const auto store = [flag, key, &given](const std::string& text) {
    given.set(key, typed_value(flag, text));
  };
  app.add_option_function<std::string>(flag.spelling, store, flag.help)
      ->required(flag.required)
      ->type_name(flag.type == Type::text   ? "TEXT"
                  : flag.type == Type::real ? "X"
                                            : "N");
}

void add_query_flags(CLI::App& app, Invocation& invocation, std::vector<std::string>& parameters) {
  const std::vector<Flag> flags{
      {"--grid", Type::text, "The grid file of the nodes to use"},
      {"--threads", Type::integer, "How many threads to use; by default, one for each core"},
      {"--memory", Type::text, "Fail rather than use more than this, such as 500M or 4G"},
      {"--explain", Type::boolean, "Show the query and its plan instead of running it"},
      {"--profile", Type::text, "Write the rows, times and routing of the run to this JSON file"}};
  for (const Flag& flag : flags) add_flag(app, flag, invocation.given);
  app.add_option("-p,--parameter", parameters, "Set a parameter; may be repeated")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  app.add_option("--plugin", invocation.plugins, "Load a plug-in library; may be repeated")
      ->allow_extra_args(false);
}

void settle(Invocation& invocation, const std::vector<std::string>& parameters) {
  for (const std::string& parameter : parameters) {
    const std::size_t sign = parameter.find('=');
    if (sign == 0 || sign == std::string::npos) refuse_value("-p", "NAME=VALUE", parameter);
    invocation.parameters.emplace_back(trim(parameter.substr(0, sign)),
                                       parse_parameter(parameter.substr(sign + 1)));
  }
  const Options& given = invocation.given;
  if (given.has("threads")) invocation.control.threads = thread_count(given["threads"].integer());
  if (given.has("memory"))
    invocation.control.memory_limit = parse_size("--memory", given["memory"].text());
  if (given.has("grid")) invocation.control.grid = given["grid"].text();
  if (given.has("output")) invocation.run.output = given["output"].text();
  if (given.has("profile")) invocation.run.profile = given["profile"].text();
  invocation.run.explain = given.has("explain");
  if (invocation.command != nullptr && invocation.command->needs_output &&
      invocation.run.output.empty() && !invocation.run.explain) {
    throw Error(ErrorKind::usage, "no output file is given", "name one with -o");
  }
}

const CLI::App& command_used(const CLI::App& app) {
  return app.get_subcommands().empty() ? app : command_used(*app.get_subcommands()[0]);
}

std::string full_name(const CLI::App& app) {
  return (app.get_parent() == nullptr ? "" : full_name(*app.get_parent()) + " ") + app.get_name();
}

void add_usages(const CLI::App& app, std::vector<Usage>& usages) {
  Usage usage{full_name(app), app.get_description()};
  for (const CLI::Option* option : app.get_options()) {
    Usage::Argument argument{{}, "", option->get_description(), option->get_required()};
    for (const std::string& name : option->get_snames()) argument.spellings.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) argument.spellings.push_back("--" + name);
    if (option->get_expected_min() > 0) {
      argument.value = option->nonpositional() ? option->get_type_name() : option->get_name();
    }
    usage.arguments.push_back(std::move(argument));
  }
  const std::vector<const CLI::App*> commands = app.get_subcommands({});
  for (const CLI::App* command : commands) usage.subcommands.push_back(command->get_name());
  usages.push_back(std::move(usage));
  for (const CLI::App* command : commands) add_usages(*command, usages);
}

// Like --help, the flag prints a text and ends the call.
void add_usage_flag(CLI::App& app, const std::string& flag, const std::string& help,
                    std::string (*text_of)(std::span<const Usage>)) {
  const auto print = [&app, text_of] {
    std::vector<Usage> usages;
    add_usages(app, usages);
    fmt::print("{}", text_of(usages));
    throw CLI::Success();
  };
  app.add_flag_callback(flag, print, help);
}

std::string help_hint(const CLI::App& app) {
  return fmt::format("see `{} --help`", full_name(command_used(app)));
}

// CLI11 only lists what it did not expect, so the near name is found here.
void refuse_extras(const CLI::App& app) {
  const CLI::App& used = command_used(app);
  std::vector<std::string> extras = app.remaining(true);
  std::erase(extras, "--");
  if (extras.empty()) return;
  const std::string& extra = extras[0];
  std::vector<std::string> choices;
  if (extra.starts_with('-')) {
    for (const CLI::Option* option : used.get_options()) {
      if (option->nonpositional()) choices.push_back(option->get_name());
    }
    throw Error(ErrorKind::usage, fmt::format("no option is named \"{}\"", extra),
                suggest(extra, choices));
  }
  for (const CLI::App* command : used.get_subcommands({})) choices.push_back(command->get_name());
  if (choices.empty()) {
    throw Error(ErrorKind::usage, fmt::format("\"{}\" is one argument too many", extra),
                help_hint(app));
  }
  throw Error(ErrorKind::usage, fmt::format("no command is named \"{}\"", extra),
              suggest(extra, choices));
}

// Last first, as CLI11 takes them. A query that begins with a comment would pass for an option, so
// it gets a blank in front.
std::vector<std::string> words_of(std::span<char*> arguments) {
  std::vector<std::string> words(arguments.rbegin(), arguments.rend() - 1);
  for (std::string& word : words) {
    if (word.starts_with("--") && word.find_first_of(" \n") < word.find('=')) word.insert(0, " ");
  }
  return words;
}

}  // namespace

std::optional<Invocation> read_command_line(std::span<char*> arguments,
                                            std::span<const Command> commands) {
  Invocation invocation;
  std::vector<std::string> parameters;
  CLI::App app("Particle tracing and volume rendering as queries over your own files.", "codims");
  app.set_version_flag("--version", "codims " CODIMS_VERSION);
  add_usage_flag(app, "--man-page", "Print the man page",
                 [](std::span<const Usage> usages) { return man_page(usages, CODIMS_VERSION); });
  add_usage_flag(app, "--bash-completion", "Print the script that completes commands in bash",
                 bash_completion);
  app.footer("With no command, codims is a shell for queries, or runs the script piped into it.");
  app.allow_extras()->require_subcommand(0, 1);
  add_query_flags(app, invocation, parameters);
  for (const Command& command : commands) {
    const std::size_t space = command.name.find(' ');
    CLI::App& group =
        space == std::string::npos ? app : *app.get_subcommand(command.name.substr(0, space));
    CLI::App& sub = *group.add_subcommand(command.name.substr(space + 1), command.summary);
    sub.footer("");
    if (!command.query && !command.action) {
      sub.require_subcommand(1);
      continue;
    }
    sub.callback([&] { invocation.command = &command; });
    for (const Flag& flag : command.flags) add_flag(sub, flag, invocation.given);
    if (command.action) continue;
    add_flag(sub, {"-o,--output", Type::text, "Write the result to this file, by its extension"},
             invocation.given);
    add_query_flags(sub, invocation, parameters);
  }
  try {
    app.parse(words_of(arguments));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    refuse_extras(app);
    throw Error(ErrorKind::usage, error.what(), help_hint(app));
  }
  refuse_extras(app);
  settle(invocation, parameters);
  return invocation;
}

}  // namespace codims::cli
