#pragma once

#include <map>

#include "engine/transport/link.hpp"
#include "engine/transport/open_call.hpp"

namespace codims {

// One client of a server, with its calls and its credit. For the server's loop only.
class ServedPeer {
 public:
  ServedPeer(const Peer& peer, std::chrono::milliseconds patience, OpenCall::Post post)
      : peer_(peer), link_(patience), post_(std::move(post)) {}
  ServedPeer(const ServedPeer&) = delete;
  ServedPeer& operator=(const ServedPeer&) = delete;
  ~ServedPeer();

  Peer& peer() { return peer_; }
  Link& link() { return link_; }

  // Throws if the protocol is broken.
  void take(Packet packet);

  // For what its calls post.
  void send(Packet packet);

  // These two give the peer more to be sent, so they do nothing while it is behind with its
  // reading.
  std::shared_ptr<OpenCall> next_call();
  void pass_on_receipts();

  std::size_t held_bytes() const { return credit_used_ + link_.held_bytes(); }

 private:
  struct Unanswered {
    std::weak_ptr<OpenCall> call;
    std::size_t cost = 0;
  };

  void open(Packet request);
  void cancel(std::uint64_t id);
  std::shared_ptr<OpenCall> find(std::uint64_t id) const;

  Peer peer_;
  Link link_;
  OpenCall::Post post_;
  std::map<std::uint64_t, Unanswered> unanswered_;
  std::deque<std::shared_ptr<OpenCall>> unhandled_;
  std::map<std::uint64_t, std::size_t> receipts_;  // by call
  std::size_t credit_used_ = 0;
};

}  // namespace codims
