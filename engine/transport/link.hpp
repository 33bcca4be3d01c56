#pragma once

#include <codims/buffer.hpp>
#include <deque>
#include <utility>

#include "engine/transport/packet.hpp"
#include "engine/transport/sockets.hpp"

namespace codims {

// Time is counted in ticks that a loop has lived through, not read from a clock, so that a process
// that was suspended does not blame its peers for the silence.
class Ticker {
 public:
  static constexpr std::chrono::milliseconds period{100};

  bool due();
  std::chrono::milliseconds time_left() const;

 private:
  std::chrono::steady_clock::time_point next_ = std::chrono::steady_clock::now() + period;
};

// One end of a connection: it turns packets into frames and back, greets, and keeps the heartbeat.
// A long body goes as many frames, so a slow network never looks silent and short packets of other
// calls can pass it.
class Link {
 public:
  explicit Link(std::chrono::milliseconds patience);

  void send(Packet packet);

  // Takes back a call's long packets that have not begun to leave. True if that included its
  // request or its reply.
  bool withdraw(std::uint64_t call);

  // Gives the socket as much as it takes. `route` names the peer of a socket that has many.
  Sent flush(Socket& socket, std::string_view route = {});

  // A packet of a call, or a goodbye, once it is whole. Throws if the protocol is broken.
  std::optional<Packet> receive(std::string_view frame);

  // False once the other side has been silent for too long.
  bool tick();

  bool greeted() const { return greeted_; }
  std::size_t queued_bytes() const { return queued_bytes_; }
  std::size_t held_bytes() const { return queued_bytes_ + arriving_body_.size(); }

  static bool is_hello(std::string_view frame);
  static void say_goodbye(Socket& socket, std::string_view route, const std::string& reason);

 private:
  std::optional<Packet> continue_body(std::string_view bytes);
  void take_hello(const Packet& hello);

  std::deque<Packet> short_packets_;
  std::deque<Packet> long_packets_;  // and short ones that must stay behind them
  std::size_t queued_bytes_ = 0;
  std::size_t body_sent_ = 0;  // of the first long packet

  std::optional<Packet> arriving_;
  Buffer<char> arriving_body_;
  std::size_t body_received_ = 0;

  bool greeted_ = false;
  std::int64_t patience_ticks_;
  std::int64_t heartbeat_ticks_ = 1;
  std::int64_t ticks_since_heard_ = 0;
  std::int64_t ticks_since_sent_ = 0;
};

}  // namespace codims
