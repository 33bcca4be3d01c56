#pragma once

#include "engine/remote/engine_manager.hpp"
#include "scheduler/g2n.hpp"
#include "scheduler/timeline.hpp"

namespace codims::jobs {

// What EXPLAIN and a profile say of the grid.
struct GridReport {
  struct Part {
    const Fragment* fragment;
    std::vector<std::string> nodes;
    scheduling::Allocation planned;
  };

  std::vector<Part> fragments;
  // These two are empty before a run.
  std::vector<Member> members = {};
  scheduling::Timeline timeline = {};

  // For the lines of the plan where rows cross between the client and the nodes.
  std::map<const Plan*, std::string> notes() const;
  std::string as_text() const;
  std::string as_json() const;
};

}  // namespace codims::jobs
