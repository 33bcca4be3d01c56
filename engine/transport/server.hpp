#pragma once

#include <functional>
#include <memory>

#include "engine/grid/keys.hpp"
#include "engine/transport/allowance.hpp"
#include "engine/transport/message.hpp"

namespace codims {

struct Peer {
  PublicKey key;  // proven by the handshake
  bool member = false;
  std::uint64_t connection = 0;  // never reused by one server
};

// One request being served. It may be kept and answered later, from any thread. The request counts
// against its peer's credit until the call is answered or dropped; dropping it fails it.
class ServedCall {
 public:
  virtual ~ServedCall() = default;

  virtual const Peer& peer() const = 0;
  virtual const Message& request() const = 0;

  // The first answer ends the call, and later ones are ignored. Never waits.
  virtual void answer(Reply reply) = 0;

  // Sends one part of a stream ahead of the answer. It waits while the peer has no room, so it is
  // for a service's own threads, not for handlers. False once the call is cancelled.
  virtual bool send(Message part) = 0;

  // Whether the peer has cancelled the call or gone, or the server is stopping.
  virtual bool cancelled() const = 0;

  // `notice` runs once when that happens, or now if it has. It must be brief.
  virtual void on_cancel(std::function<void()> notice) = 0;
};

enum class Audience : std::uint8_t { members, anyone };

struct ServerOptions {
  KeyPair identity;
  std::string host = "127.0.0.1";
  std::uint16_t port = 0;  // 0 for any free one
  std::function<bool(const PublicKey&)> is_member;
  std::function<void(const std::string&)> log;
  std::chrono::milliseconds patience = usual_patience;
  // For the guests of one machine. The burst is more than all the pieces of the largest exNode.
  Rate guest_rate = {.per_second = 50'000, .burst = 1'000'000};
};

// Serves calls over encrypted connections. No peer can make it hold more than a bounded number of
// bytes, and one that breaks the protocol is cut off.
class Server {
 public:
  // Handlers run on a few shared threads, which peers get in turn, and only while they take their
  // replies. Calls may overtake each other. A handler may wait for the disk but not for a peer or
  // for long work. What it throws fails the call.
  using Handler = std::function<void(const std::shared_ptr<ServedCall>&)>;

  // Takes the port, or throws a resource error.
  explicit Server(ServerOptions options);

  // Cancels open calls and waits for running handlers.
  ~Server();

  // For use before `start`.
  void serve(RequestKind kind, Audience audience, Handler handler);

  void start();
  std::uint16_t port() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace codims
