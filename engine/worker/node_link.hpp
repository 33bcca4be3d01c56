#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <thread>

#include "engine/jobs/channel.hpp"

namespace codims::jobs {

// A worker's side of its channel. A thread of its own reads, so that a task can be cancelled
// while it runs, and ends the process when the node has gone.
class NodeLink {
 public:
  explicit NodeLink(int descriptor);

  // Waits for the start or end of a job, or for a task that has not been cancelled.
  Frame next_order();
  const std::atomic<bool>& cancelled() const { return cancelled_; }

  void send(const Frame& frame) { channel_.send(frame); }

  // Dropping a question discards its answer.
  using Question = std::shared_ptr<std::optional<Message>>;
  Question ask(Frame::Kind kind, Message message);

  // Throws the fault in the answer, or once the task is cancelled.
  Bytes await(const Question& question);

 private:
  void take(Frame frame);

  Channel channel_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Frame> orders_;
  std::optional<std::uint64_t> running_;
  std::atomic<bool> cancelled_ = false;
  std::map<std::uint64_t, std::weak_ptr<std::optional<Message>>> questions_;
  std::uint64_t questions_asked_ = 0;
};

}  // namespace codims::jobs
