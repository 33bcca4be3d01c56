#pragma once

#include <mutex>
#include <optional>

#include "engine/transport/message.hpp"

namespace codims::jobs {

// What goes between a node and one of its workers.
struct Frame {
  enum class Kind : std::uint8_t {
    // To the worker. `number` is a task's, or that of the ask which is answered.
    settings,
    begin_job,
    end_job,
    task,
    cancel,
    supply,
    // To the node.
    ready,  // for a job that has begun; the head is a Fault
    idle,   // after a job
    part,
    report,
    ask,
    read_block,
  };

  Kind kind;
  std::uint64_t number = 0;
  Message message = {};
};

// One end of a socket pair, which it does not own.
class Channel {
 public:
  explicit Channel(int descriptor) : descriptor_(descriptor) {}

  // From any thread. Waits for room, and does nothing once the other end has gone.
  void send(const Frame& frame);

  // From one thread. Nothing once the other end has gone or has broken the format. A body is
  // aligned, and followed by buffer_slack.
  std::optional<Frame> receive() const;

 private:
  int descriptor_;
  std::mutex sending_;
};

}  // namespace codims::jobs
