#pragma once

#include <functional>
#include <map>

#include "engine/grid/keys.hpp"
#include "engine/transport/endpoint.hpp"
#include "engine/transport/intake.hpp"
#include "engine/transport/sockets.hpp"

namespace codims {

// A server's port: it admits any client that proves a key, and watches over the connections.
class Listener {
 public:
  struct Arrival {
    Frame route;  // names the connection, as the client chose
    Frame frame;
    bool well_formed = false;  // a message is exactly one frame
  };

  // `on_closed` is told the descriptor of each connection that has ended.
  Listener(const KeyPair& identity, const Endpoint& endpoint, std::function<void(int)> on_closed);

  std::uint16_t port() const { return port_; }
  Socket& socket() { return socket_; }
  bool has_connections() const { return !connections_.empty(); }

  // Waits for a message or for the descriptor, and meanwhile serves handshakes.
  void wait(int descriptor, std::chrono::milliseconds longest);
  bool receive(Arrival& arrival);

  // Catches up on the connections that have begun and ended.
  void read_events();

  // Closes connections that are idle or that flood, and returns how many flooded.
  std::size_t tick();

 private:
  struct Traffic {
    Intake intake;
    int idle_ticks = 0;
  };

  void admit_client();

  SocketContext context_;
  Socket handshakes_;
  Socket socket_;
  SocketEvents events_;
  std::function<void(int)> on_closed_;
  std::map<int, Traffic> connections_;
  std::uint16_t port_ = 0;
};

}  // namespace codims
