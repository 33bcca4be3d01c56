// Local and ssh nodes are started by the same script. It goes to the standard input of /bin/sh,
// so no login shell parses any of it, whichever that is.
#include <fmt/core.h>

#include <array>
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

// They undo what a user's configuration may hold for logins by hand. It could keep the script from
// the host, fail for a forwarded port that is taken, or lend the host the user's agent.
constexpr std::array ssh_script_settings{
    "BatchMode=yes",           "ConnectTimeout=15", "RemoteCommand=none",
    "SessionType=default",     "StdinNull=no",      "ForkAfterAuthentication=no",
    "ClearAllForwardings=yes", "ForwardAgent=no",   "ForwardX11=no"};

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
  for (const char* setting : ssh_script_settings) words.insert(words.end(), {"-o", setting});
  words.insert(words.end(), {mode, "--", host, "/bin/sh"});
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

struct ScriptResult : ProgramResult {
  bool began = false;
};

// A forced command, or a login script that reads its input, can end well and never run ours.
ScriptResult run_script(ProgramCall shell, const std::string& script) {
  shell.input = fmt::format("echo {}\n{}", script_began, script);
  ScriptResult result{run_program(shell)};
  result.began = result.out.find(script_began) != std::string::npos;
  if (result.status == 0 && !result.began) {
    const std::string said = last_words(result.err + "\n" + result.out);
    result.complaint = "the login did not run /bin/sh" + (said.empty() ? "" : ": " + said);
  }
  return result;
}

void start_by_script(NodeTask& task, const LaunchContext& context, const ProgramCall& shell,
                     LaunchNotes flags) {
  flags["--detach"] = "";
  const ScriptResult result = run_script(shell, node_script(task, context, flags));
  const bool ran = result.began && result.status == 0;
  if (ran) task.started = find_announcement(result.out);
  task.may_run = ran || (result.began && (result.status == ssh_failed || result.timed_out));
  if (task.started) return;
  task.failure = ran ? "the program did not say where it listens" : result.complaint;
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
  const std::string halt = program_script(task, {"grid", "halt", "--dir", task[note::folder]});
  const ScriptResult result = run_script(call, halt + "\n");
  if (result.status != 0 || !result.began) task.failure = result.complaint;
}

}  // namespace codims
