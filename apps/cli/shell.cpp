#include "apps/cli/shell.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <codims/files.hpp>
#include <codims/text.hpp>
#include <csignal>

#include "apps/cli/interrupts.hpp"
#include "apps/cli/line_editor.hpp"
#include "apps/cli/reference.hpp"
#include "apps/cli/typed_text.hpp"

namespace codims::cli {
namespace {

class Shell {
 public:
  Shell(Control& control, Terminal& terminal, const RunOptions& options)
      : control_(control), terminal_(terminal), options_(options) {}

  void converse() {
    timed_ = true;
    LineEditor editor([this](std::string_view line) {
      return complete(pending_ + std::string(line), control_.registry(), control_.scope(),
                      command_names());
    });
    terminal_.tell("End a statement with a semicolon. Type .help for help, or .quit to leave.");
    bool history_is_saved = true;
    while (!quitting_) {
      const std::string entry = read_entry(editor);
      if (entry.empty()) continue;
      if (!editor.remember(entry) && std::exchange(history_is_saved, false)) {
        terminal_.warn("the history cannot be saved; set CODIMS_HOME to a folder you can write");
      }
      try {
        is_command(entry) ? run_command(entry) : run_statements(entry);
      } catch (const std::exception&) {
        terminal_.show_current_error();
      }
      if (const int signal = Interrupts::received(); signal != 0 && signal != SIGINT) {
        std::raise(signal);
      }
    }
  }

  // The statements between two commands run together, so none runs if one has a syntax error.
  void run_script(std::string_view script) {
    if (script.starts_with("\xEF\xBB\xBF")) script.remove_prefix(3);
    std::string statements;
    while (!script.empty() && !quitting_) {
      const std::string_view line = script.substr(0, std::min(script.find('\n'), script.size()));
      script.remove_prefix(std::min(line.size() + 1, script.size()));
      if (is_command(line) && how_far_typed(statements) != Typed::unfinished) {
        run_statements(statements);
        run_command(line);
        std::erase_if(statements, [](char c) { return c != '\n'; });  // errors keep their lines
      } else {
        statements += line;
      }
      statements += '\n';
    }
    run_statements(statements);
  }

 private:
  struct DotCommand {
    std::string_view name;
    std::string_view argument;
    std::string_view help;
    void (Shell::*run)(std::string_view argument);
  };

  static auto dot_commands() {
    return std::to_array<DotCommand>({
        {".help", "[NAME]", "Show this list, or how to call a function", &Shell::help},
        {".functions", "", "List everything that a query can call", &Shell::list_functions},
        {".views", "", "List the views and data sets", &Shell::list_views},
        {".param", "[NAME=VALUE]", "Set a parameter, or list them", &Shell::set_parameter},
        {".read", "FILE", "Run the statements in a file", &Shell::read_file},
        {".timer", "on|off", "Show how long statements take", &Shell::set_timer},
        {".quit", "", "Leave; so does Ctrl-D", &Shell::quit},
    });
  }

  static std::vector<std::string> command_names() {
    std::vector<std::string> names;
    for (const DotCommand& command : dot_commands()) names.emplace_back(command.name);
    return names;
  }

  // In lower case and with its dot. The words that people try first need none.
  static std::string command_name(std::string_view line) {
    line = trim(line);
    const std::string word = lower_case(line.substr(0, line.find_first_of(" \t;")));
    if (word == "exit" || word == ".exit" || word == "quit") return ".quit";
    return word == "help" ? ".help" : word;
  }

  static bool is_command(std::string_view line) {
    const std::string name = command_name(line);
    return name.size() > 1 && name[0] == '.' && name[1] >= 'a' && name[1] <= 'z';
  }

  // A command, or lines up to a closing semicolon. Empty if the user gave up on it.
  std::string read_entry(LineEditor& editor) {
    pending_.clear();
    for (std::string line;;) {
      const auto outcome = editor.read(pending_.empty() ? "codims> " : "   ...> ", line);
      if (outcome != LineEditor::Outcome::line) {
        quitting_ = outcome == LineEditor::Outcome::end && pending_.empty();
        return {};
      }
      if (pending_.empty() && is_command(line)) return std::string(trim(line));
      pending_ += line;
      const Typed typed = how_far_typed(pending_);
      if (typed == Typed::nothing) return {};
      if (typed == Typed::finished) return std::string(trim(pending_));
    }
  }

  void run_statements(const std::string& text) {
    if (how_far_typed(text) == Typed::nothing) return;
    const auto start = std::chrono::steady_clock::now();
    terminal_.point_errors_into(text);
    terminal_.run(control_, text, options_);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (timed_) terminal_.tell(fmt::format("Time: {:.3f} s", taken.count()));
  }

  void run_command(std::string_view line) {
    terminal_.point_errors_into({});
    const std::string name = command_name(line);
    line = trim(line);
    if (line.ends_with(';')) line.remove_suffix(1);
    const std::string_view argument =
        trim(line.substr(std::min(line.find_first_of(" \t"), line.size())));
    for (const DotCommand& command : dot_commands()) {
      if (command.name == name) return (this->*command.run)(argument);
    }
    throw Error(ErrorKind::query, fmt::format("no command is named \"{}\"", name),
                suggest(name, command_names()));
  }

  void help(std::string_view name) {
    if (!name.empty()) return terminal_.show_text(help_on(name, control_.registry()));
    std::string text;
    for (const DotCommand& command : dot_commands()) {
      text += fmt::format("{:22}{}\n", fmt::format("{} {}", command.name, command.argument),
                          command.help);
    }
    terminal_.show_text(text +
                        "\nAnything else is SQL, in which a quoted path is a table:\n"
                        "  SELECT * FROM 'probes.csv' LIMIT 5;\n"
                        "Tab completes a word or a path, and Ctrl-C cancels a query.");
  }

  void list_functions(std::string_view name) {
    name.empty() ? terminal_.show_text(names_by_section(control_.registry())) : help(name);
  }

  void list_views(std::string_view /*argument*/) {
    const Scope& scope = control_.scope();
    for (const auto& [name, view] : scope.views) terminal_.show_text(name + ": " + view.text);
    if (!scope.stored_names) return;
    for (const std::string& name : scope.stored_names()) {
      terminal_.show_text(name + " (in the catalog)");
    }
  }

  void set_parameter(std::string_view setting) {
    if (setting.empty()) {
      Parameters listed = control_.scope().parameters;  // so that this does not count as reading
      for (const std::string& name : listed.names()) {
        terminal_.show_text(name + " = " + listed.read(name).to_sql());
      }
      return;
    }
    const std::size_t sign = setting.find('=');
    if (sign == 0 || sign == std::string_view::npos) {
      throw Error(ErrorKind::query, ".param takes NAME=VALUE", "for example: .param dt=0.01");
    }
    control_.scope().parameters.set(trim(setting.substr(0, sign)),
                                    parse_parameter(trim(setting.substr(sign + 1))));
  }

  void read_file(std::string_view path) {
    if (path.empty()) throw Error(ErrorKind::query, ".read takes the path of a file");
    const bool quoted = path.size() > 1 && path.front() == '\'' && path.back() == '\'';
    const std::string file =
        quoted ? without_doubled_quotes(path.substr(1, path.size() - 2)) : std::string(path);
    run_statements(std::string(InputFile::open(file).text()));
  }

  void set_timer(std::string_view state) {
    if (!same_name(state, "on") && !same_name(state, "off")) {
      throw Error(ErrorKind::query, ".timer takes on or off");
    }
    timed_ = same_name(state, "on");
  }

  void quit(std::string_view /*argument*/) { quitting_ = true; }

  Control& control_;
  Terminal& terminal_;
  const RunOptions& options_;
  std::string pending_;  // the earlier lines of the statement being typed
  bool timed_ = false;
  bool quitting_ = false;
};

}  // namespace

void run_shell(Control& control, Terminal& terminal, const RunOptions& options) {
  Shell shell(control, terminal, options);
  if (isatty(STDIN_FILENO) != 0) return shell.converse();
  shell.run_script(InputFile::open("/dev/stdin").text());
}

}  // namespace codims::cli
