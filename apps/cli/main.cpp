#include <malloc.h>

#include <csignal>

#include "apps/cli/command_line.hpp"
#include "apps/cli/interrupts.hpp"
#include "apps/cli/shell.hpp"
#include "apps/cli/terminal.hpp"
#include "apps/standard/standard_registry.hpp"
#include "engine/worker/worker.hpp"

namespace codims::cli {
namespace {

constexpr int failed_job = 1;
constexpr int wrong_call = 2;

std::vector<Command> commands() {
  std::vector<Command> all{query_command(), info_command(), functions_command()};
#ifdef CODIMS_WITH_TRACING
  all.push_back(trace_command());
#endif
#ifdef CODIMS_WITH_RENDERING
  all.push_back(render_command());
  all.push_back(isosurface_command());
#endif
#if defined(CODIMS_WITH_TRACING) && defined(CODIMS_WITH_RENDERING)
  all.push_back(view_command());
#endif
  all.insert(all.end(), {node_command(), key_command()});
  for (const Command& command : grid_commands()) all.push_back(command);
  for (Command& command : sharing_commands()) all.push_back(std::move(command));
  return all;
}

void run(const Invocation& invocation, Terminal& terminal) {
  const Command* command = invocation.command;
  const std::string text = command == nullptr ? "" : command->query(invocation.given);

  Control control(standard_registry(), terminal, invocation.control);
  for (const std::string& plugin : invocation.plugins) control.load_plugin(plugin);
  for (const auto& [name, value] : invocation.parameters) {
    control.scope().parameters.set(name, value);
  }
  if (command == nullptr) {
    run_shell(control, terminal, invocation.run);
  } else {
    if (command->typed_by_user) terminal.point_errors_into(text);
    if (invocation.run.explain) terminal.show_plan(text + "\n\n");
    terminal.run(control, text, invocation.run);
  }
  control.warn_of_unread_parameters();
}

int run(std::span<char*> arguments) {
  Terminal terminal;
  try {
    if (arguments.size() == 2 && arguments[1] == jobs::worker_argument) {
      jobs::run_worker(standard_registry());
    }
    const std::vector<Command> known = commands();
    const auto invocation = read_command_line(arguments, known);
    if (!invocation) return 0;
    if (invocation->command != nullptr && invocation->command->action) {
      return invocation->command->action(invocation->given);
    }
    run(*invocation, terminal);
    return 0;
  } catch (const std::exception&) {
    const ErrorKind kind = terminal.show_current_error();
    // A script that runs many jobs stops only if this one dies of the signal.
    if (Interrupts::received() != 0) std::raise(Interrupts::received());
    return kind == ErrorKind::usage ? wrong_call : failed_job;
  }
}

}  // namespace
}  // namespace codims::cli

int main(int argc, char** argv) {
  // Batches come and go all the time, and handing their pages back costs more than making them.
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  // A file past the size limit then fails its write, which is reported and cleaned up.
  std::signal(SIGXFSZ, SIG_IGN);
  return codims::cli::run({argv, static_cast<std::size_t>(argc)});
}
