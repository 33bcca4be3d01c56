#pragma once

#include <condition_variable>
#include <mutex>
#include <vector>

#include "engine/transport/packet.hpp"
#include "engine/transport/server.hpp"

namespace codims {

// What a server's loop and a service's threads share of one call.
class OpenCall final : public ServedCall {
 public:
  // Takes a packet to the loop, from any thread, and in order.
  using Post = std::function<void(Packet)>;

  OpenCall(const Peer& peer, Packet request, Post post)
      : peer_(peer), request_(std::move(request)), post_(std::move(post)) {}
  ~OpenCall() override;

  const Peer& peer() const override { return peer_; }
  const Message& request() const override { return request_.message; }
  void answer(Reply reply) override;
  bool send(Message part) override;
  bool cancelled() const override;
  void on_cancel(std::function<void()> notice) override;

  RequestKind kind() const { return RequestKind{request_.kind}; }
  void cancel();
  void take_receipt(std::size_t cost);

  static Reply cancellation();

 private:
  const Peer peer_;
  const Packet request_;
  const Post post_;

  mutable std::mutex mutex_;
  std::condition_variable room_;
  std::vector<std::function<void()>> notices_;
  std::size_t unreceipted_ = 0;
  bool answered_ = false;
  bool cancelled_ = false;
};

}  // namespace codims
