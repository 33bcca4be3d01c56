#pragma once

#include <map>

#include "engine/launch/shell.hpp"

namespace codims {

struct SlurmJob {
  std::string number;
  std::string state;
  std::string place;  // its machine, or in brackets why it has none
};

// Slurm's commands, for the cluster to which a user's options for sbatch lead.
class Slurm {
 public:
  using Queue = std::multimap<std::string, SlurmJob>;  // by name

  explicit Slurm(const std::string& options);

  // `fixed` are options that the user's do not override.
  ProgramResult submit(const std::vector<std::string>& fixed, const std::string& script,
                       const std::string& folder) const;

  // These throw a resource error if the command fails.
  Queue unfinished_jobs() const;
  void cancel(std::vector<std::string> numbers) const;
  bool is_this_machine() const;

 private:
  std::string ask(const std::string& program, std::vector<std::string> arguments) const;
  bool has_option(std::initializer_list<std::string_view> starts) const;

  std::vector<std::string> options_;
  std::string cluster_;  // empty for the usual one
};

}  // namespace codims
