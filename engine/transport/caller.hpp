#pragma once

#include <functional>
#include <memory>

#include "engine/grid/keys.hpp"
#include "engine/transport/message.hpp"

namespace codims {

// Makes calls to any number of nodes, over one encrypted connection to each, which is opened on
// first use. Safe to call from several threads, and from its own callbacks.
class Caller {
 public:
  using CallId = std::uint64_t;

  // A node sends only a few megabytes of a stream beyond the parts whose receipts were dropped,
  // so a slow consumer keeps each receipt until it has used the part.
  using Receipt = std::shared_ptr<void>;

  // Both run on the caller's one thread, so they must be brief and must not throw.
  using OnReply = std::function<void(Reply)>;
  using OnPart = std::function<void(Message, Receipt)>;

  explicit Caller(const KeyPair& identity, std::chrono::milliseconds patience = usual_patience);

  // Abandons open calls without their callbacks.
  ~Caller();

  // Never waits: requests queue here until the node has room, so bound what you start. Unless the
  // call is cancelled, `on_reply` comes exactly once, after all parts. A call has no time limit;
  // it fails at once if the connection is refused or breaks, and after `patience` of silence.
  CallId start(const NodeAddress& node, RequestKind kind, Message request, OnReply on_reply,
               OnPart on_part = {});

  // Tells the node to stop. A callback may still come just after this returns.
  void cancel(CallId call);

  // Starts a call and waits for it. Not for use in a callback.
  Reply ask(const NodeAddress& node, RequestKind kind, Message request = {});

 private:
  class Loop;
  std::shared_ptr<Loop> loop_;
};

}  // namespace codims
