#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// The little of ZeroMQ that the transport uses. Nothing here waits but `await`, and failures are
// resource errors.
#include "engine/transport/zmq_calls.hpp"

namespace codims {

inline constexpr std::size_t most_frame_bytes = 256 << 10;

class SocketContext {
 public:
  SocketContext();
  void* handle() const { return handle_.get(); }

 private:
  std::shared_ptr<void> handle_;
};

class Frame {
 public:
  Frame() { zmq().msg_init(&message_); }
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() { zmq().msg_close(&message_); }

  std::string_view bytes() { return {static_cast<char*>(zmq().msg_data(&message_)), size()}; }
  std::size_t size() const { return zmq().msg_size(&message_); }
  bool has_more() const { return zmq().msg_more(&message_) != 0; }

  // Of the connection that it came over: the system's descriptor, who was admitted on it, and the
  // address of their machine.
  int descriptor() const { return zmq().msg_get(&message_, ZMQ_SRCFD); }
  std::string_view user() const { return property("User-Id"); }
  std::string_view machine() const { return property("Peer-Address"); }

 private:
  friend class Socket;
  std::string_view property(const char* name) const;

  zmq_msg_t message_{};
};

enum class Sent : std::uint8_t { yes, no_room, no_peer };

class Socket {
 public:
  Socket(const SocketContext& context, int type);

  // With the limits on queues and frames that both ends of a connection have.
  static Socket for_network(const SocketContext& context, int type);

  void set(int option, int value);
  void set(int option, std::span<const std::uint8_t> value);
  void set(int option, std::string_view value);

  // Returns the port, if the address has one.
  std::uint16_t bind(const std::string& address);
  void connect(const std::string& address);

  // One frame, made of both pieces.
  Sent send(std::string_view first, std::string_view second = {}, bool more = false);
  bool receive(Frame& frame);

  void* handle() const { return handle_.get(); }

 private:
  std::unique_ptr<void, int (*)(void*)> handle_;
};

// Tells of a socket's connections. It must be made before the socket connects, and end before it.
class SocketEvents {
 public:
  struct Event {
    int kind = 0;
    int value = 0;  // for most kinds, the connection's descriptor
  };

  SocketEvents(const SocketContext& context, Socket& watched, int kinds);
  SocketEvents(const SocketEvents&) = delete;
  SocketEvents& operator=(const SocketEvents&) = delete;
  ~SocketEvents();

  std::optional<Event> next();
  void* handle() const { return events_.handle(); }

 private:
  Socket& watched_;
  Socket events_;
};

void await(std::span<zmq_pollitem_t> items, std::chrono::milliseconds longest);

// A host's address in digits, with IPv4 preferred. ZeroMQ would look a name up on the thread that
// carries all traffic.
enum class HostLookup : bool { digits_only, names_too };
std::optional<std::string> resolve_host(std::string host, HostLookup lookup);

}  // namespace codims
