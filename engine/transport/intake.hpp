#pragma once

#include <cstdint>

namespace codims {

// Watches what comes over one connection. ZeroMQ limits the size of a frame but not the frames in a
// message, and shows nothing of one until it is whole. So an endless message can be seen, and
// stopped, only beneath it.
class Intake {
 public:
  enum class Flow : std::uint8_t { none, some, flood };

  // For each frame that ZeroMQ hands over.
  void count_frame(std::size_t size);

  // What has come over the descriptor since the last call.
  Flow measure(int descriptor);

 private:
  std::uint64_t received_ = 0;   // by the system
  std::uint64_t delivered_ = 0;  // as whole messages
};

}  // namespace codims
