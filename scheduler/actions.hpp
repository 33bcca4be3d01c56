#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace codims::scheduling {

// From any origin, and never decreasing.
using Seconds = double;

// Nodes, data and tasks are numbered from 0 in the order in which they are added.
using NodeId = std::uint32_t;
using DataId = std::uint32_t;
using TaskId = std::uint64_t;

// One run of a task on a node, and one transfer. A job never uses a number twice.
using InstanceId = std::uint64_t;
using CopyId = std::uint64_t;

// A node should begin its instances in the order in which they are started.
struct StartTask {
  InstanceId instance;
  TaskId task;
  NodeId node;
};

// The instance's slot is free from now on, and needs no answer.
struct AbortTask {
  InstanceId instance;
  TaskId task;
  NodeId node;
};

// The scheduler watches both times itself, and aborts a copy that misses one.
struct StartCopy {
  CopyId copy;
  TaskId task;
  DataId data;
  NodeId node;
  std::vector<NodeId> sources;  // live holders, to be read from at once
  double probe_fraction;        // the part that must be reported by `probe_deadline`
  Seconds probe_deadline;
  Seconds deadline;
};

struct AbortCopy {
  CopyId copy;
  NodeId node;
};

// The last action of a job. All that was running has been aborted before it.
struct FailJob {
  enum class Reason : std::uint8_t {
    no_node,    // `nodes` are all that the job had
    no_holder,  // `nodes` held the task's data, or were said to
    crashes,    // `nodes` are where the task's worker crashed
    setbacks,   // `nodes` are where the task was interrupted, too often in all
  };
  Reason reason;
  TaskId task;
  std::vector<NodeId> nodes;
  std::string message;  // with the nodes' names, and the task's number
};

using Action = std::variant<StartTask, AbortTask, StartCopy, AbortCopy, FailJob>;

}  // namespace codims::scheduling
