// Each node is a batch job of its own, so it can start, fail and come back without the others. The
// job is found by its name, which is recorded before it is submitted. It reports through a file
// beside the node's folder, which must therefore be on a file system that the machines share.
#include <fmt/format.h>

#include <algorithm>
#include <codims/error.hpp>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "engine/grid/private_files.hpp"
#include "engine/launch/slurm.hpp"
#include "engine/launch/ways.hpp"

namespace codims {
namespace {

using SlurmClock = std::chrono::steady_clock;

constexpr std::chrono::seconds usual_queue_limit{600};
constexpr std::chrono::seconds cancel_limit{120};  // Slurm kills after its KillWait, often 30 s
constexpr std::chrono::seconds silent_wait{5};

// The controller serves a whole site, so a long wait asks it less and less often.
void rest_since(SlurmClock::time_point began) {
  std::this_thread::sleep_for(std::clamp<SlurmClock::duration>(
      (SlurmClock::now() - began) / 4, std::chrono::milliseconds(200), std::chrono::seconds(5)));
}

std::string job_output_path(const NodeTask& task) { return task[note::folder] + ".out"; }

// Opening the file anew is what makes NFS look for changes.
std::string job_output(const NodeTask& task) {
  std::ostringstream text;
  text << std::ifstream(job_output_path(task)).rdbuf();
  return text.str();
}

void submit(const Slurm& slurm, NodeTask& task, const LaunchContext& context,
            const LaunchNotes& flags) {
  if (task[note::job].empty() || task[note::folder].empty()) {
    throw Error(ErrorKind::data, "the grid file lacks its job or its folder");
  }
  const std::string output = job_output_path(task);
  make_private_folder(std::filesystem::path(output).parent_path());
  save_private_file(output, "", IfPresent::replace);

  std::vector<std::string> words{"--job-name=" + task[note::job], "--nodes=1", "--ntasks=1",
                                 "--no-requeue", "--output=/dev/null"};
  // exNodes hold a depot's address, so it comes back where it was.
  if (task.earlier && !context.may_move && !task[note::host].empty()) {
    words.push_back("--nodelist=" + task[note::host]);
  }
  const std::string script = fmt::format("#!/bin/sh\nexec >>{} 2>&1\n{}", shell_word(output),
                                         node_script(task, context, flags));
  const ProgramResult result = slurm.submit(words, script, task[note::from]);
  if (result.status != 0) task.failure = result.complaint;
  task.may_run =
      result.status == 0 || result.timed_out || result.err.find("timed out") != std::string::npos;
}

// Returns what the job waits for, or nothing once the task has started or failed.
std::string follow_job(NodeTask& task, const Slurm::Queue& queue) {
  const auto found = queue.find(task[note::job]);
  const std::string output = job_output(task);
  if (found == queue.end()) {
    task.failure = !output.empty()
                       ? last_words(output)
                       : fmt::format(
                             "its job ended and wrote nothing to \"{}\"; use --dir to name "
                             "a folder that the cluster's machines share",
                             job_output_path(task));
    return {};
  }
  const SlurmJob& job = found->second;
  if (job.state == "RUNNING") task.started = find_announcement(output);
  if (!task.started) return fmt::format("job {} is {} {}", job.number, job.state, job.place);
  task.notes[note::host] = job.place;
  return {};
}

}  // namespace

void start_with_slurm(NodeTasks tasks, const LaunchContext& context) {
  const Slurm slurm((*tasks.front())[note::slurm_options]);
  LaunchNotes flags;
  if (!slurm.is_this_machine()) flags["--listen"] = "0.0.0.0";
  for_each_task(tasks, [&](NodeTask& task) { submit(slurm, task, context, flags); });

  const std::chrono::seconds limit = context.time_limit.value_or(usual_queue_limit);
  const SlurmClock::time_point began = SlurmClock::now();
  std::map<const NodeTask*, std::string> told;
  const auto waits = [](const NodeTask* task) { return !task->started && task->failure.empty(); };
  while (std::any_of(tasks.begin(), tasks.end(), waits)) {
    rest_since(began);
    const SlurmClock::duration waited = SlurmClock::now() - began;
    Slurm::Queue queue;
    try {
      queue = slurm.unfinished_jobs();
    } catch (const Error& error) {
      // A busy controller drops requests, and the jobs go on.
      if (waited > limit) throw;
      context.tell(error.what());
      continue;
    }
    for (NodeTask* task : tasks) {
      const std::string state = waits(task) ? follow_job(*task, queue) : "";
      if (state.empty()) continue;
      if (waited > limit) {
        task->failure = fmt::format("{} after {} s; --timeout waits longer", state, limit.count());
      } else if (waited > silent_wait && std::exchange(told[task], state) != state) {
        context.tell(fmt::format("{}: {}", task->name, state));
      }
    }
  }
}

void stop_with_slurm(NodeTasks tasks) {
  const Slurm slurm((*tasks.front())[note::slurm_options]);
  const SlurmClock::time_point began = SlurmClock::now();
  std::set<std::string> cancelled;
  for (bool any_left = true; any_left;) {
    const Slurm::Queue queue = slurm.unfinished_jobs();
    const bool late = SlurmClock::now() - began > cancel_limit;
    std::vector<std::string> cancel;
    any_left = false;
    for (NodeTask* task : tasks) {
      const auto [first, last] = queue.equal_range((*task)[note::job]);
      for (auto entry = first; entry != last; ++entry) {
        const SlurmJob& job = entry->second;
        if (cancelled.insert(job.number).second) cancel.push_back(job.number);
        if (late) task->failure = fmt::format("job {} is still {}", job.number, job.state);
        any_left = !late;
      }
    }
    slurm.cancel(cancel);
    if (any_left) rest_since(began);
  }
}

}  // namespace codims
