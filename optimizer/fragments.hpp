#pragma once

#include <codims/program.hpp>
#include <functional>
#include <optional>
#include <vector>

namespace codims {

// A part of a plan that runs on nodes, a task at a time: a pipeline from `driver` up to `top`,
// with the other inputs of its joins. All that lies in no fragment runs on the client.
struct Fragment {
  // What a task is given.
  enum class Feed : std::uint8_t {
    scan,  // some of the tasks of `driver`, a source that each node opens for itself
    rows,  // some of the rows of `driver`, which runs on the client
    legs,  // some of the rows of the first input of `driver`, a loop that carries them on its node
  };
  // What a task gives back.
  enum class Finish : std::uint8_t {
    rows,
    groups,  // `top` is an aggregate, whose partial groups the client merges
    best,    // `top` is a sort under a limit, which the client does again
  };

  const Plan* top = nullptr;
  const Plan* driver = nullptr;
  Feed feed = Feed::scan;
  Finish finish = Finish::rows;
  std::vector<const Plan*> broadcasts = {};  // inputs that the client runs and sends to every node
  std::optional<std::size_t> loop_key = {};  // rows that agree in this column must share a task

  // The node that the client does not run itself, or for which it only merges groups.
  const Plan* received() const { return finish == Finish::best ? top->inputs.data() : top; }

  // Null for a scan.
  const Plan* fed_rows() const;

  // The nodes of the plan that run on the grid, from the top down.
  std::vector<const Plan*> remote_nodes() const;
  std::vector<const Program*> programs(const Registry& registry) const;

  // Whether a task gives the same rows each time that it is run.
  bool is_deterministic(const Registry& registry) const;
};

struct CutRules {
  std::function<std::vector<Type>(const Plan& aggregate)> partial_group_types;
  std::function<bool(const Plan& source)> can_be_read_again;  // not so a pipe
  std::function<bool(const Fragment&)> allows;
};

// The largest fragments that are worth sending, from the root down.
std::vector<Fragment> cut_into_fragments(const Plan& plan, const Registry& registry,
                                         const CutRules& rules);

// A first guess at a fragment's work on one thread.
double estimate_seconds(const Fragment& fragment, const Registry& registry);

}  // namespace codims
