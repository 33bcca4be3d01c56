#include "engine/launch/node_tasks.hpp"

#include <fmt/core.h>

#include <thread>
#include <utility>

namespace codims {
namespace {

constexpr int checks_after_stop = 100;
constexpr std::chrono::milliseconds between_checks{100};

}  // namespace

std::vector<NodeTask*> tasks_where(std::span<NodeTask> tasks,
                                   const std::function<bool(const NodeTask&)>& wanted) {
  std::vector<NodeTask*> chosen;
  for (NodeTask& task : tasks) {
    if (wanted(task)) chosen.push_back(&task);
  }
  return chosen;
}

bool has_failed(const NodeTask& task) { return !task.failure.empty(); }
bool is_launched(const NodeTask& task) { return !task[note::way].empty(); }

void report_failures(std::span<NodeTask> tasks, std::string_view verb, const std::string& hint) {
  const std::vector<NodeTask*> failed = tasks_where(tasks, has_failed);
  if (failed.empty()) return;
  std::string message = fmt::format("{} of {} node{} did not {}", failed.size(), tasks.size(),
                                    tasks.size() == 1 ? "" : "s", verb);
  for (const NodeTask* task : failed) {
    const std::string host = (*task)[note::host];
    message +=
        fmt::format("\n  {}{}: {}", task->name, host.empty() ? "" : " on " + host, task->failure);
  }
  throw Error(ErrorKind::resource, message, hint);
}

void attempt(NodeTask& task, const std::function<void()>& request) {
  try {
    request();
  } catch (const Error& error) {
    task.failure = error.what();
  }
}

void check_started(Caller& caller, NodeTasks tasks) {
  std::vector<NodeTask*> announced;
  std::vector<NodeAddress> addresses;
  for (NodeTask* task : tasks) {
    if (has_failed(*task)) continue;
    announced.push_back(task);
    addresses.push_back(task->started.value());
  }
  const std::vector<NodeReport> reports = ask_status(caller, addresses);
  for (std::size_t i = 0; i < announced.size(); ++i) {
    NodeTask& task = *announced[i];
    if (task.earlier && task.earlier->key != addresses[i].key) {
      task.failure = fmt::format("its folder \"{}\" no longer holds its key", task[note::folder]);
    } else if (!reports[i].status) {
      task.failure = fmt::format("it cannot be reached at {}: {}", addresses[i].address,
                                 reports[i].error->what());
    }
  }

  std::vector<NodeTask*> strays;
  std::vector<std::string> causes;
  for (NodeTask* task : tasks) {
    if (!has_failed(*task) || !task->may_run) continue;
    strays.push_back(task);
    causes.push_back(std::exchange(task->failure, {}));
  }
  stop_nodes(strays);
  for (std::size_t i = 0; i < strays.size(); ++i) {
    NodeTask& task = *strays[i];
    task.may_run = has_failed(task);
    task.failure = causes[i] + (task.may_run ? "; it may be running: " + task.failure : "");
  }
}

void stop_by_any_means(Caller& caller, std::span<NodeTask> tasks) {
  stop_nodes(tasks_where(tasks, is_launched));
  std::vector<NodeTask*> left =
      tasks_where(tasks, [](const NodeTask& task) { return !!task.earlier; });
  for (int check = 0; !left.empty() && check < checks_after_stop; ++check) {
    if (check > 0) std::this_thread::sleep_for(between_checks);
    std::vector<NodeAddress> addresses;
    addresses.reserve(left.size());
    for (const NodeTask* task : left) addresses.push_back(*task->earlier);
    const std::vector<NodeReport> reports = ask_status(caller, addresses);
    std::vector<NodeTask*> stopping;
    for (std::size_t i = 0; i < left.size(); ++i) {
      if (!reports[i].reached) continue;
      if (check == 0) {
        left[i]->failure.clear();
        attempt(*left[i], [&] { ask_to_stop(caller, addresses[i]); });
      }
      if (!has_failed(*left[i])) stopping.push_back(left[i]);
    }
    left = stopping;
  }
  for (NodeTask* task : left) task->failure = "it agreed to stop, but still answers";
}

}  // namespace codims
