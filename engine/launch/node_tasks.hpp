#pragma once

#include "engine/launch/launcher.hpp"
#include "engine/node/node_requests.hpp"

// What holds for a set of nodes however they are launched.
namespace codims {

std::vector<NodeTask*> tasks_where(std::span<NodeTask> tasks,
                                   const std::function<bool(const NodeTask&)>& wanted);
bool has_failed(const NodeTask& task);
bool is_launched(const NodeTask& task);

// If any task failed, throws one error that names each with its cause.
void report_failures(std::span<NodeTask> tasks, std::string_view verb, const std::string& hint);

// Runs a request, whose error becomes the failure of the task.
void attempt(NodeTask& task, const std::function<void()>& request);

// A node has started only if it is the right one and answers. Any other is stopped again, and
// keeps `may_run` only if that failed too.
void check_started(Caller& caller, NodeTasks tasks);

// A node that its launcher cannot reach, or that has none, is asked to stop.
void stop_by_any_means(Caller& caller, std::span<NodeTask> tasks);

}  // namespace codims
