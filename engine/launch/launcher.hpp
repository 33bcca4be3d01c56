#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <span>

#include "engine/grid/grid_file.hpp"

namespace codims {

// The names of a node's launch notes. One that starts with "--" is a flag of `codims node`.
namespace note {
inline constexpr const char* way = "way";          // "local", "ssh" or "slurm"; none if by hand
inline constexpr const char* host = "host";        // ssh's target, or Slurm's name for the machine
inline constexpr const char* job = "job";          // the Slurm job's name, unique to this node
inline constexpr const char* base = "base";        // the folder that grids' folders are in
inline constexpr const char* folder = "folder";    // for ssh, a relative one starts at home
inline constexpr const char* from = "from";        // where relative paths in options start
inline constexpr const char* program = "program";  // by default, the path of this one
inline constexpr const char* ssh_options = "ssh-options";
inline constexpr const char* slurm_options = "slurm-options";
}  // namespace note

// Empty if there is no such note.
std::string noted(const LaunchNotes& notes, const std::string& name);

// One node to start or to stop.
struct NodeTask {
  std::string name;
  LaunchNotes notes;
  std::optional<NodeAddress> earlier = {};  // if it has run before
  std::optional<NodeAddress> started = {};
  std::string failure = {};
  bool may_run = false;  // after a start, even a failed one

  std::string operator[](const std::string& note_name) const { return noted(notes, note_name); }
};

struct LaunchContext {
  std::set<PublicKey> members = {};
  std::optional<std::chrono::seconds> time_limit = {};  // for a start; each way has a usual one
  bool may_move = false;  // whether Slurm may restart a node on another machine
  std::function<void(const std::string&)> tell = [](const std::string&) {};
};

using NodeTasks = std::span<NodeTask* const>;

// These work on many nodes at once, each in its own way, and note failures in the tasks. A start
// sets `started` or `failure`. A stop needs no help from the node, and succeeds if none runs.
void start_nodes(NodeTasks tasks, const LaunchContext& context);
void stop_nodes(NodeTasks tasks);

// The line that a node prints once it serves, among any others.
std::optional<NodeAddress> find_announcement(std::string_view output);

}  // namespace codims
