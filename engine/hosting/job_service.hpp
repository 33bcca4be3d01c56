#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

namespace codims {

class Node;

// `codims node` has a flag for each of these.
struct JobOptions {
  std::size_t threads = 0;  // of each worker; 0 for one on each core
  std::size_t memory =
      0;  // of each worker; 0 for half of the machine's, and a guest's is half that
  std::chrono::seconds time_limit{3600};         // of a member's task, and of a guest's whole job
  std::vector<std::string> listed_folders = {};  // that members' jobs may read in place
  std::string plugin_folder = {};
};

// Makes a node a query engine. Each job runs in a sandboxed worker process, which then stays warm
// for the same client. Workers are this same program, which must therefore call `run_worker`.
class JobService {
 public:
  // For a node that has not started.
  JobService(Node& node, JobOptions options);

  // Stops the node's serving, and ends all workers.
  ~JobService();

 private:
  class Keeper;
  std::unique_ptr<Keeper> keeper_;
};

}  // namespace codims
