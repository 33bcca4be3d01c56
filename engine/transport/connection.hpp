#pragma once

#include <map>
#include <vector>

#include "engine/transport/caller.hpp"
#include "engine/transport/intake.hpp"
#include "engine/transport/link.hpp"

namespace codims {

// A caller's connection to one node, with its calls and its credit. For the caller's loop only. It
// is never opened again: once it has ended, all its calls have failed.
class Connection {
 public:
  struct Call {
    Packet request;
    Caller::OnReply on_reply;
    Caller::OnPart on_part;
    std::size_t cost = 0;  // once it is sent
    std::size_t unreceipted = 0;
  };

  // Makes what calls `take_receipt`, on the loop, when it is dropped.
  using MakeReceipt = std::function<Caller::Receipt(Caller::CallId, std::size_t cost)>;

  Connection(const SocketContext& context, const KeyPair& identity, const PublicKey& node,
             std::chrono::milliseconds patience, MakeReceipt make_receipt);

  // Calls may start before this.
  void connect(const std::string& address);

  void start(Call call);
  void cancel(Caller::CallId id);
  void take_receipt(Caller::CallId id, std::size_t cost);

  void flush();
  // Two items, after which `receive` is due if either is ready.
  void add_poll_items(std::vector<zmq_pollitem_t>& items) const;
  void receive();
  void tick();

  void end(Reply::Outcome outcome, const std::string& cause);
  bool ended() const { return ended_; }

 private:
  void send_within(std::size_t credit, std::deque<Caller::CallId>& unsent);
  void receive_frames(std::size_t most);
  void take(Packet packet);
  void end_broken(const std::string& cause);

  Socket socket_;
  SocketEvents events_;
  std::optional<int> descriptor_;  // once ZeroMQ has connected
  Intake intake_;
  Link link_;
  std::chrono::milliseconds patience_;
  MakeReceipt make_receipt_;
  std::map<Caller::CallId, Call> calls_;
  std::deque<Caller::CallId> unsent_;
  std::deque<Caller::CallId> unsent_tasks_;
  std::size_t credit_used_ = 0;
  bool connected_ = false;
  bool ended_ = false;
};

}  // namespace codims
