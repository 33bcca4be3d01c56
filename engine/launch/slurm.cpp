#include "engine/launch/slurm.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <codims/error.hpp>

#include "engine/launch/hosts.hpp"

namespace codims {
namespace {

constexpr std::chrono::seconds slurm_command_limit{60};

// People set these for their own use of the commands. They would hide our jobs from us, or make
// sbatch wait or submit many. Other SBATCH_ variables, such as the account, still count.
ProgramResult run_slurm(ProgramCall call) {
  call.hidden = {"SQUEUE_", "SCANCEL_", "SINFO_", "SBATCH_WAIT=", "SBATCH_ARRAY_INX="};
  return run_program(call);
}

std::string cluster_chosen(const std::vector<std::string>& options) {
  const char* inherited = std::getenv("SBATCH_CLUSTERS");
  std::string cluster = inherited == nullptr ? "" : inherited;
  for (std::size_t i = 0; i < options.size(); ++i) {
    const std::string& option = options[i];
    if (option == "-M" || option == "--cluster" || option == "--clusters") {
      if (++i < options.size()) cluster = options[i];
    } else if (option.starts_with("--cluster=") || option.starts_with("--clusters=")) {
      cluster = option.substr(option.find('=') + 1);
    } else if (option.starts_with("-M")) {
      cluster = option.substr(2);
    }
  }
  // Each cluster numbers its own jobs.
  if (cluster == "all" || cluster.find(',') != std::string::npos) {
    throw Error(ErrorKind::usage,
                fmt::format("name one Slurm cluster for a node, not \"{}\"", cluster));
  }
  return cluster;
}

}  // namespace

Slurm::Slurm(const std::string& options)
    : options_(split_words(options)), cluster_(cluster_chosen(options_)) {}

bool Slurm::has_option(std::initializer_list<std::string_view> starts) const {
  return std::find_first_of(options_.begin(), options_.end(), starts.begin(), starts.end(),
                            [](const std::string& option, std::string_view start) {
                              return option.starts_with(start);
                            }) != options_.end();
}

// Of two options sbatch takes the last, and either overrides a variable.
ProgramResult Slurm::submit(const std::vector<std::string>& fixed, const std::string& script,
                            const std::string& folder) const {
  std::vector<std::string> words{"sbatch"};
  if (!has_option({"-c", "--cpus-per-task", "-s", "--oversubscribe", "--exclusive"})) {
    words.emplace_back("--exclusive");
    // That gives all of a machine's processors, but only the site's default of its memory.
    if (!has_option({"--mem"}) && std::getenv("SBATCH_MEM_PER_NODE") == nullptr &&
        std::getenv("SBATCH_MEM_PER_CPU") == nullptr) {
      words.emplace_back("--mem=0");
    }
  }
  words.insert(words.end(), options_.begin(), options_.end());
  words.insert(words.end(), fixed.begin(), fixed.end());
  return run_slurm({words, slurm_command_limit, script, folder});
}

std::string Slurm::ask(const std::string& program, std::vector<std::string> arguments) const {
  if (!cluster_.empty()) arguments.insert(arguments.begin(), "--clusters=" + cluster_);
  arguments.insert(arguments.begin(), program);
  const ProgramResult result = run_slurm({arguments, slurm_command_limit});
  if (result.status != 0) throw Error(ErrorKind::resource, result.complaint);
  return result.out;
}

Slurm::Queue Slurm::unfinished_jobs() const {
  Queue jobs;
  for (const std::string& line :
       split_at(ask("squeue", {"--me", "--all", "--noheader", "--format=%A|%T|%R|%j"}), "\n")) {
    const std::vector<std::string> cells = split_at(line, "|");
    if (cells.size() == 4) jobs.emplace(cells[3], SlurmJob{cells[0], cells[1], cells[2]});
  }
  return jobs;
}

void Slurm::cancel(std::vector<std::string> numbers) const {
  if (numbers.empty()) return;
  numbers.insert(numbers.begin(), "--quiet");
  ask("scancel", std::move(numbers));
}

bool Slurm::is_this_machine() const {
  if (!cluster_.empty()) return false;
  const std::vector<std::string> addresses =
      split_at(ask("sinfo", {"--all", "--Node", "--noheader", "--Format=NodeAddr:256"}), " \n");
  return std::all_of(addresses.begin(), addresses.end(), is_loopback);
}

}  // namespace codims
