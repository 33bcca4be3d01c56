#include "engine/launch/grid_manager.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "engine/grid/output_lock.hpp"
#include "engine/launch/hosts.hpp"
#include "engine/launch/node_tasks.hpp"

namespace codims {
namespace {

// Nodes that were written only to a stream could never be found again.
std::string lasting_path(std::string path) {
  if (path.empty() || path == "-" || path == "/dev/stdout" ||
      (file_exists(path) && !std::filesystem::is_regular_file(path))) {
    throw Error(ErrorKind::usage, fmt::format("--grid takes an ordinary file, not \"{}\"", path));
  }
  return path;
}

}  // namespace

GridManager::GridManager(std::string path, LaunchContext context)
    : path_(lasting_path(std::move(path))),
      context_(std::move(context)),
      lock_(lock_output(
          path_,
          [this] { context_.tell(fmt::format("waiting for another command on \"{}\"", path_)); })),
      is_new_(!file_exists(path_) || std::filesystem::is_empty(path_)),
      identity_(user_identity()),
      caller_(identity_) {}

// Reads the file, and returns how its nodes are.
std::vector<NodeReport> GridManager::open_as_member() {
  grid_ = GridFile::read(path_);
  std::vector<NodeReport> reports = ask_status(caller_, grid_.addresses());
  for (std::size_t i = 0; i < reports.size(); ++i) {
    // A known member goes on, since a node of another version also refuses, and must be stopped.
    if (reports[i].reached && !reports[i].status && !grid_.members.contains(identity_.public_key)) {
      throw Error(ErrorKind::resource,
                  fmt::format("{} refused: {}", grid_.nodes[i].name, reports[i].error->what()),
                  "a member can admit you with `codims grid admit KEY`; `codims key` prints yours");
    }
  }
  return reports;
}

// In the order of the file, with the starting nodes last.
std::vector<NodeTask> GridManager::all_tasks() const {
  std::vector<NodeTask> tasks;
  tasks.reserve(grid_.nodes.size() + grid_.starting.size());
  for (const GridNode& node : grid_.nodes) tasks.push_back({node.name, node.launch, node.where()});
  for (const StartingNode& node : grid_.starting) tasks.push_back({node.name, node.launch});
  return tasks;
}

void GridManager::up(NodesWanted wanted) {
  if (is_new_ && wanted.way.empty()) {
    throw Error(ErrorKind::usage, fmt::format("there is no grid in \"{}\" yet", path_),
                "make one with --local N, --ssh HOSTS or --slurm N");
  }
  const std::vector<NodeReport> reports = is_new_ ? std::vector<NodeReport>{} : open_as_member();
  const std::size_t first_unused = grid_.nodes.size() + grid_.starting.size();
  drop_present(wanted, grid_);
  if (!wanted.hosts.empty()) plan_nodes(wanted, grid_);

  std::vector<NodeTask> tasks = all_tasks();
  const std::vector<PublicKey> members(grid_.members.begin(), grid_.members.end());
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    NodeTask& task = tasks[i];
    const LaunchNotes notes = with_settings(task.notes, wanted.settings);
    if (i >= reports.size() || !reports[i].reached) {
      task.notes = notes;
      continue;
    }
    if (notes != task.notes) {
      context_.tell(task.name + " is running, so it keeps its options until `grid down`");
    }
    task.started = task.earlier;
    // It may have been out of reach when one was admitted.
    attempt(task, [&] { add_members(caller_, *task.earlier, members); });
  }
  start(tasks, first_unused);
}

void GridManager::add(const NodesWanted& wanted) {
  open_as_member();
  const auto present = static_cast<std::ptrdiff_t>(grid_.nodes.size() + grid_.starting.size());
  plan_nodes(wanted, grid_);
  std::vector<NodeTask> tasks = all_tasks();
  tasks.erase(tasks.begin(), tasks.begin() + present);
  start(tasks, 0);
}

// Starts the tasks that have not started. Those before `first_unused` may have left a process.
void GridManager::start(std::vector<NodeTask>& tasks, std::size_t first_unused) {
  const auto is_due = [](const NodeTask& task) { return !task.started && !has_failed(task); };
  if (!tasks_where(tasks, is_due).empty()) {
    grid_.members.insert(identity_.public_key);
    context_.members = grid_.members;
    grid_.write(path_);

    const std::vector<NodeTask*> hung = tasks_where(std::span(tasks).first(first_unused), is_due);
    stop_nodes(hung);
    const std::vector<NodeTask*> due = tasks_where(tasks, is_due);
    start_nodes(due, context_);
    check_started(caller_, due);
    for (const NodeTask* task : due) record(*task);
    if (is_new_ && grid_.nodes.empty() && grid_.starting.empty()) {
      std::filesystem::remove(path_);
    } else {
      grid_.write(path_);
    }
    warn_of_loopback_nodes();
  }
  report_failures(tasks, "start",
                  tasks_where(tasks, has_failed).size() == tasks.size()
                      ? ""
                      : "the others are running: repeat the command to try again, or stop them "
                        "with `codims grid down`");
}

// Options are remembered only once a node has started with them.
void GridManager::record(const NodeTask& task) {
  if (has_failed(task)) {
    if (!task.earlier && !task.may_run) forget(task.name);
    return;
  }
  const GridNode node{task.name, task.started->key, task.started->address, task.notes};
  if (!task.earlier) {
    forget(task.name);
    grid_.nodes.push_back(node);
    return;
  }
  std::replace_if(
      grid_.nodes.begin(), grid_.nodes.end(),
      [&](const GridNode& other) { return other.name == node.name; }, node);
  if (node.address != task.earlier->address) {
    context_.tell(fmt::format("{} moved from {} to {}; `codims repair` brings an exNode up to date",
                              node.name, task.earlier->address, node.address));
  }
}

void GridManager::forget(const std::string& name) {
  std::erase_if(grid_.nodes, [&](const GridNode& node) { return node.name == name; });
  std::erase_if(grid_.starting, [&](const StartingNode& node) { return node.name == name; });
}

void GridManager::warn_of_loopback_nodes() const {
  const auto on_loopback = [](const GridNode& node) {
    return is_loopback(Endpoint::parse(node.address).value().host);
  };
  const auto first = std::find_if(grid_.nodes.begin(), grid_.nodes.end(), on_loopback);
  if (first == grid_.nodes.end() ||
      std::all_of(grid_.nodes.begin(), grid_.nodes.end(), on_loopback)) {
    return;
  }
  context_.tell(
      fmt::format("warning: {} listens on loopback, where the other machines cannot reach "
                  "it; start it with --listen 0.0.0.0",
                  first->name));
}

void GridManager::adopt(const NodeAddress& node) {
  if (!is_new_) open_as_member();
  const NodeReport report = ask_status(caller_, {&node, 1}).at(0);
  if (!report.status) {
    throw Error(ErrorKind::resource,
                fmt::format("cannot add the node at {}: {}", node.address, report.error->what()));
  }
  grid_.members.insert(identity_.public_key);
  add_members(caller_, node, std::vector(grid_.members.begin(), grid_.members.end()));
  const auto known = std::find_if(grid_.nodes.begin(), grid_.nodes.end(),
                                  [&](const GridNode& other) { return other.key == node.key; });
  if (known != grid_.nodes.end()) {
    known->address = node.address;
  } else {
    std::set<std::string> names;
    for (const NodeTask& task : all_tasks()) names.insert(task.name);
    std::string name = report.status->name;
    for (int copy = 2; names.contains(name); ++copy) {
      name = fmt::format("{}-{}", report.status->name, copy);
    }
    grid_.nodes.push_back({name, node.key, node.address});
  }
  grid_.write(path_);
  warn_of_loopback_nodes();
}

void GridManager::down() {
  grid_ = GridFile::read(path_);
  if (!grid_.members.contains(identity_.public_key)) open_as_member();
  std::vector<NodeTask> tasks = all_tasks();
  stop_by_any_means(caller_, tasks);
  report_failures(tasks, "stop for certain",
                  "`codims grid remove NAME --force` forgets a node whose machine is gone");
}

void GridManager::remove(const std::string& name, bool even_if_unreachable) {
  open_as_member();
  std::vector<NodeTask> tasks = all_tasks();
  std::vector<std::string> names;
  names.reserve(tasks.size());
  for (const NodeTask& task : tasks) names.push_back(task.name);
  std::erase_if(tasks, [&](const NodeTask& task) { return task.name != name; });
  if (tasks.empty()) {
    throw Error(ErrorKind::usage, fmt::format("no node is named \"{}\"", name),
                suggest(name, names));
  }
  stop_by_any_means(caller_, tasks);
  if (!even_if_unreachable) report_failures(tasks, "stop for certain", "--force forgets it anyway");
  forget(name);
  grid_.write(path_);
  if (is_launched(tasks[0])) {
    context_.tell(fmt::format("the data of {} stays in \"{}\"", name, tasks[0][note::folder]));
  }
}

void GridManager::admit(const PublicKey& member) {
  const std::vector<NodeReport> reports = open_as_member();
  grid_.members.insert(member);
  grid_.write(path_);
  std::vector<NodeTask> tasks = all_tasks();
  for (std::size_t i = 0; i < reports.size(); ++i) {
    if (reports[i].reached) {
      attempt(tasks[i], [&] { add_members(caller_, *tasks[i].earlier, {&member, 1}); });
    } else {
      context_.tell(tasks[i].name + " is down, and will learn of the member at the next `grid up`");
    }
  }
  report_failures(tasks, "admit the member", "");
}

}  // namespace codims
