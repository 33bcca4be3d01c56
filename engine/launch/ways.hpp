#pragma once

#include "engine/launch/launcher.hpp"

// The three ways to start a node, and what they share.
namespace codims {

void start_here(NodeTask& task, const LaunchContext& context);

void start_over_ssh(NodeTask& task, const LaunchContext& context);
void stop_over_ssh(NodeTask& task);

// For one or more tasks with the same Slurm options.
void start_with_slurm(NodeTasks tasks, const LaunchContext& context);
void stop_with_slurm(NodeTasks tasks);

// Works on several at a time. What the work throws becomes the failure of its task.
void for_each_task(NodeTasks tasks, const std::function<void(NodeTask&)>& work);

// Lines for /bin/sh that replace it with the program, on any machine.
std::string program_script(const NodeTask& task, const std::vector<std::string>& arguments);

// The same, for the task's node. `flags` holds those to use where the task has none of its own.
std::string node_script(const NodeTask& task, const LaunchContext& context, LaunchNotes flags);

}  // namespace codims
