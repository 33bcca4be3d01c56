#include "engine/launch/launcher.hpp"

#include <fmt/core.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "engine/launch/halt.hpp"
#include "engine/launch/shell.hpp"
#include "engine/launch/ways.hpp"
#include "engine/transport/endpoint.hpp"

namespace codims {
namespace {

// By default an sshd, such as that of a jump host, drops logins once ten are under way.
constexpr std::size_t most_at_once = 10;

// Slurm's nodes with the same options are handled together, so one query of a queue serves all.
void dispatch(NodeTasks tasks, const std::function<void(NodeTask&)>& here,
              const std::function<void(NodeTask&)>& over_ssh,
              const std::function<void(NodeTasks)>& with_slurm) {
  std::map<std::string, std::vector<NodeTask*>> queued;
  std::vector<NodeTask*> direct;
  for (NodeTask* task : tasks) {
    ((*task)[note::way] == "slurm" ? queued[(*task)[note::slurm_options]] : direct).push_back(task);
  }
  for_each_task(direct, [&](NodeTask& task) {
    const std::string way = task[note::way];
    if ((way != "local" && way != "ssh") || task[note::folder].empty()) {
      task.failure = "it was started by hand, so the grid file does not say how";
    } else {
      (way == "ssh" ? over_ssh : here)(task);
    }
  });
  for (const auto& [options, alike] : queued) {
    try {
      with_slurm(alike);
    } catch (const std::exception& error) {
      for (NodeTask* task : alike) task->failure = error.what();
    }
  }
}

}  // namespace

std::string noted(const LaunchNotes& notes, const std::string& name) {
  const auto found = notes.find(name);
  return found == notes.end() ? "" : found->second;
}

void start_nodes(NodeTasks tasks, const LaunchContext& context) {
  dispatch(
      tasks, [&](NodeTask& task) { start_here(task, context); },
      [&](NodeTask& task) { start_over_ssh(task, context); },
      [&](NodeTasks queued) { start_with_slurm(queued, context); });
}

void stop_nodes(NodeTasks tasks) {
  dispatch(
      tasks, [](NodeTask& task) { halt_node(task[note::folder]); }, stop_over_ssh, stop_with_slurm);
}

std::optional<NodeAddress> find_announcement(std::string_view output) {
  for (const std::string& line : split_at(output, "\r\n")) {
    const std::vector<std::string> words = split_at(line, " \t");
    if (words.size() != 2 || Endpoint::parse(words[1]).value_or(Endpoint{}).port == 0) continue;
    if (const auto key = PublicKey::parse(words[0])) return NodeAddress{*key, words[1]};
  }
  return std::nullopt;
}

void for_each_task(NodeTasks tasks, const std::function<void(NodeTask&)>& work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads;
  while (threads.size() < std::min(most_at_once, tasks.size())) {
    threads.emplace_back([&] {
      for (std::size_t i = next++; i < tasks.size(); i = next++) {
        try {
          work(*tasks[i]);
        } catch (const std::exception& error) {
          tasks[i]->failure = error.what();
        }
      }
    });
  }
}

std::string program_script(const NodeTask& task, const std::vector<std::string>& arguments) {
  std::string script = "program=" + shell_word(task[note::program]) + "\n";
  if (task[note::program].empty()) {
    script = fmt::format("program={}\n[ -x \"$program\" ] || program=codims\n",
                         shell_word(std::filesystem::read_symlink("/proc/self/exe").string()));
  }
  script +=
      "command -v \"$program\" >/dev/null || {\n"
      "  printf '%s\\n' \"$program is not on that machine; give its path with --program\" >&2\n"
      "  exit 1\n"
      "}\n"
      "exec \"$program\"";
  for (const std::string& argument : arguments) script += " " + shell_word(argument);
  return script;
}

std::string node_script(const NodeTask& task, const LaunchContext& context, LaunchNotes flags) {
  const std::string folder = task[note::folder];
  std::string script;
  if (task.earlier) {
    // A new folder would make a new depot, with another key and none of the data.
    script = fmt::format("[ -d {} ] || {{ printf '%s\\n' {} >&2; exit 1; }}\n", shell_word(folder),
                         shell_word(fmt::format("its folder \"{}\" is missing", folder)));
  }
  for (const auto& [name, value] : task.notes) {
    if (name.starts_with("--")) flags[name] = value;
  }
  std::vector<std::string> arguments{"node",    "--dir",     folder, "--name",
                                     task.name, "--members", "-"};
  for (const auto& [name, value] : flags) {
    arguments.push_back(name);
    if (!value.empty()) arguments.push_back(value);
  }
  script += program_script(task, arguments) + " <<MEMBERS\n";
  for (const PublicKey& member : context.members) script += member.hex() + "\n";
  return script + "MEMBERS\n";
}

}  // namespace codims
