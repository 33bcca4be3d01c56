// Local and ssh nodes are started by the same script. It goes to the standard input of /bin/sh,
// so no login shell parses any of it, whichever that is.
#include <fmt/core.h>

#include <codims/error.hpp>

#include "engine/launch/hosts.hpp"
#include "engine/launch/shell.hpp"
#include "engine/launch/ways.hpp"

namespace codims {
namespace {

constexpr std::chrono::seconds usual_start_limit{60};
constexpr std::chrono::seconds ssh_stop_limit{60};
constexpr int ssh_failed = 255;
constexpr std::string_view script_began = "codims-script-began";

// Of two settings ssh takes the first, so the user's options override ours.
ProgramCall ssh_call(const NodeTask& task, const std::string& mode, std::chrono::seconds limit) {
  const std::optional<SshTarget> target = SshTarget::parse(task[note::host]);
  if (!target) throw Error(ErrorKind::data, fmt::format("\"{}\" is not a host", task[note::host]));
  std::vector<std::string> words{"ssh"};
  if (!target->user.empty()) words.insert(words.end(), {"-l", target->user});
  if (const int port = target->endpoint.port)
    words.insert(words.end(), {"-p", std::to_string(port)});
  for (const std::string& word : split_words(task[note::ssh_options])) words.push_back(word);
  const std::string host = split_at(target->endpoint.host, "[]").at(0);
  words.insert(words.end(), {"-o", "BatchMode=yes", "-o", "ConnectTimeout=15", "-o",
                             "RemoteCommand=none", mode, "--", host, "/bin/sh"});
  return {.words = words, .time_limit = limit, .folder = task[note::from]};
}

// The target may be only an alias in the user's ssh configuration.
std::string real_host_name(const NodeTask& task, std::chrono::seconds limit) {
  const ProgramResult settings = run_program(ssh_call(task, "-G", limit));
  for (const std::string& line : split_at(settings.out, "\n")) {
    if (!line.starts_with("hostname ")) continue;
    const std::string host = line.substr(line.find(' ') + 1);
    return host.find(':') == std::string::npos ? host : "[" + host + "]";
  }
  throw Error(ErrorKind::resource, settings.complaint);
}

void start_by_script(NodeTask& task, const LaunchContext& context, ProgramCall shell,
                     LaunchNotes flags) {
  flags["--detach"] = "";
  shell.input = fmt::format("echo {}\n{}", script_began, node_script(task, context, flags));
  const ProgramResult result = run_program(shell);
  if (result.status == 0) task.started = find_announcement(result.out);
  task.may_run = result.out.find(script_began) != std::string::npos &&
                 (result.status == 0 || result.status == ssh_failed || result.timed_out);
  if (task.started) return;
  task.failure = result.status == 0 ? "the program did not say where it listens" : result.complaint;
}

}  // namespace

void start_here(NodeTask& task, const LaunchContext& context) {
  start_by_script(task, context,
                  {.words = {"/bin/sh"},
                   .time_limit = context.time_limit.value_or(usual_start_limit),
                   .folder = task[note::from]},
                  {});
}

void start_over_ssh(NodeTask& task, const LaunchContext& context) {
  const std::chrono::seconds limit = context.time_limit.value_or(usual_start_limit);
  const std::string host = real_host_name(task, limit);
  LaunchNotes flags;
  if (!is_loopback(host)) {
    flags["--listen"] = host.starts_with('[') ? "[::]" : "0.0.0.0";
    // An address that the user picks, such as that of a faster network, is the one to connect to.
    const std::string chosen = task["--listen"];
    if (chosen.empty() || chosen.starts_with(flags["--listen"])) flags["--advertise"] = host;
  }
  start_by_script(task, context, ssh_call(task, "-T", limit), flags);
}

void stop_over_ssh(NodeTask& task) {
  ProgramCall call = ssh_call(task, "-T", ssh_stop_limit);
  call.input = program_script(task, {"grid", "halt", "--dir", task[note::folder]}) + "\n";
  if (const ProgramResult result = run_program(call); result.status != 0) {
    task.failure = result.complaint;
  }
}

}  // namespace codims
