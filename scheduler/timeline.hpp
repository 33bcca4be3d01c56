#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "scheduler/actions.hpp"

namespace codims::scheduling {

// Who ran what and when, in a simulated or a real job.
struct Timeline {
  enum class Kind : std::uint8_t {
    accepted,   // a task's first instance, whose result was used
    rescued,    // a duplicate or retry whose result was used
    discarded,  // aborted, or too late
    failed,
    copy,  // data on its way to the node
    down,  // the node was dead or hung
  };
  struct Span {
    NodeId node;
    Kind kind;
    Seconds begin;
    Seconds end;
    TaskId task = 0;
  };

  std::string title;
  std::vector<std::string> nodes;  // names, by id
  std::vector<Span> spans;
};

}  // namespace codims::scheduling
