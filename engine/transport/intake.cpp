#include "engine/transport/intake.hpp"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <utility>

namespace codims {
namespace {

constexpr std::size_t frame_overhead = 42;  // ZMTP's and CURVE's
constexpr std::uint64_t most_undelivered_bytes = 32 << 20;

// What ZeroMQ has taken from a connection.
std::uint64_t bytes_taken(int descriptor) {
  tcp_info info{};
  socklen_t size = sizeof info;
  int unread = 0;
  getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &size);
  ioctl(descriptor, FIONREAD, &unread);
  return info.tcpi_bytes_received - std::min<std::uint64_t>(info.tcpi_bytes_received, unread);
}

}  // namespace

void Intake::count_frame(std::size_t size) { delivered_ += size + frame_overhead; }

Intake::Flow Intake::measure(int descriptor) {
  const std::uint64_t before = std::exchange(received_, bytes_taken(descriptor));
  delivered_ = std::min(delivered_, received_);
  if (received_ - delivered_ > most_undelivered_bytes) return Flow::flood;
  return received_ == before ? Flow::none : Flow::some;
}

}  // namespace codims
