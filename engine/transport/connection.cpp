#include "engine/transport/connection.hpp"

#include <fmt/core.h>

#include <codims/wire.hpp>

namespace codims {
namespace {

constexpr std::size_t frames_per_turn = 64;
// ZeroMQ reports a refused connection only if it means to try again, which it never gets to do.
constexpr int retry_milliseconds = 60'000;

}  // namespace

Connection::Connection(const SocketContext& context, const KeyPair& identity, const PublicKey& node,
                       std::chrono::milliseconds patience, MakeReceipt make_receipt)
    : socket_(Socket::for_network(context, ZMQ_DEALER)),
      events_(context, socket_,
              ZMQ_EVENT_CONNECTED | ZMQ_EVENT_CONNECT_RETRIED | ZMQ_EVENT_DISCONNECTED),
      link_(patience),
      patience_(patience),
      make_receipt_(std::move(make_receipt)) {
  socket_.set(ZMQ_CURVE_SERVERKEY, node.bytes);
  socket_.set(ZMQ_CURVE_PUBLICKEY, identity.public_key.bytes);
  socket_.set(ZMQ_CURVE_SECRETKEY, identity.secret);
  socket_.set(ZMQ_RECONNECT_IVL, retry_milliseconds);
  // Whoever could guess this could collect replies that are left over when the connection ends.
  socket_.set(ZMQ_ROUTING_ID, random_token().hex().substr(0, 30));
}

void Connection::connect(const std::string& address) {
  try {
    socket_.connect("tcp://" + address);
    connected_ = true;
  } catch (const Error& error) {
    end(Reply::Outcome::unreachable, error.what());
  }
}

void Connection::start(Call call) {
  const Caller::CallId id = call.request.call;
  const auto kind = static_cast<RequestKind>(call.request.kind);
  (kind == RequestKind::job_task ? unsent_tasks_ : unsent_).push_back(id);
  calls_.emplace(id, std::move(call));
}

void Connection::cancel(Caller::CallId id) {
  const auto found = calls_.find(id);
  if (found == calls_.end()) return;
  Call& call = found->second;
  if (call.cost == 0 || link_.withdraw(id)) {
    credit_used_ -= call.cost;
    calls_.erase(found);
    return;
  }
  // The call keeps its credit until the node has ended it too.
  call.on_reply = {};
  call.on_part = {};
  link_.send({PacketType::cancel, id});
}

void Connection::take_receipt(Caller::CallId id, std::size_t cost) {
  const auto call = calls_.find(id);
  if (call == calls_.end()) return;
  call->second.unreceipted -= cost;
  WireWriter head;
  head.field(std::uint64_t{cost});
  link_.send({PacketType::receipt, id, 0, {head.take()}});
}

void Connection::flush() {
  send_within(request_credit, unsent_);
  // A task may wait for a supply, which must find room however many tasks are open.
  send_within(request_credit - 2 * most_body_bytes, unsent_tasks_);
  if (connected_) link_.flush(socket_);
}

void Connection::send_within(std::size_t credit, std::deque<Caller::CallId>& unsent) {
  for (; !unsent.empty(); unsent.pop_front()) {
    const auto found = calls_.find(unsent.front());
    if (found == calls_.end()) continue;
    Call& call = found->second;
    const std::size_t cost = request_cost(call.request.message);
    if (credit_used_ + cost > credit) break;
    credit_used_ += call.cost = cost;
    link_.send(std::move(call.request));
  }
}

void Connection::add_poll_items(std::vector<zmq_pollitem_t>& items) const {
  const short wanted = link_.queued_bytes() > 0 ? ZMQ_POLLIN | ZMQ_POLLOUT : ZMQ_POLLIN;
  items.push_back({socket_.handle(), 0, wanted, 0});
  items.push_back({events_.handle(), 0, ZMQ_POLLIN, 0});
}

void Connection::receive() {
  std::optional<SocketEvents::Event> event = events_.next();
  if (event && event->kind == ZMQ_EVENT_CONNECTED) {
    descriptor_ = event->value;
    event = events_.next();
  }
  // What came before the end still counts.
  receive_frames(event ? SIZE_MAX : frames_per_turn);
  if (!event) return;
  if (event->kind == ZMQ_EVENT_CONNECT_RETRIED) return end_broken("the connection was refused");
  end_broken(link_.greeted() ? "the connection broke"
                             : "what listens there is not the node with that key");
}

void Connection::receive_frames(std::size_t most) {
  try {
    Frame frame;
    for (std::size_t count = 0; count < most && !ended_ && socket_.receive(frame); ++count) {
      intake_.count_frame(frame.size());
      if (frame.has_more()) throw_protocol_error("a message of several frames");
      if (std::optional<Packet> packet = link_.receive(frame.bytes())) take(std::move(*packet));
    }
  } catch (const std::exception&) {
    end(Reply::Outcome::unreachable, current_error().what());
  }
}

void Connection::take(Packet packet) {
  if (packet.type == PacketType::goodbye) return end_broken(printable_text(packet.message.head));
  const auto found = calls_.find(packet.call);
  if (found == calls_.end() || found->second.cost == 0) throw_protocol_error("a reply to no call");
  Call& call = found->second;
  if (packet.type == PacketType::part) {
    if (call.unreceipted >= part_credit) throw_protocol_error("a part without credit");
    const std::size_t cost = part_cost(packet.message);
    call.unreceipted += cost;
    Caller::Receipt receipt = make_receipt_(packet.call, cost);
    if (call.on_part) call.on_part(std::move(packet.message), std::move(receipt));
    return;
  }
  if (packet.type != PacketType::answer && packet.type != PacketType::failure) {
    throw_protocol_error("a message of the wrong type");
  }
  Reply reply = reply_of(std::move(packet));
  const Caller::OnReply on_reply = std::move(call.on_reply);
  credit_used_ -= call.cost;
  calls_.erase(found);
  if (on_reply) on_reply(std::move(reply));
}

void Connection::tick() {
  if (descriptor_ && intake_.measure(*descriptor_) == Intake::Flow::flood) {
    return end(Reply::Outcome::unreachable, "it sent an endless message");
  }
  if (link_.tick()) return;
  end(Reply::Outcome::unreachable, fmt::format("there was no answer for {:g} seconds",
                                               std::chrono::duration<double>(patience_).count()));
}

void Connection::end_broken(const std::string& cause) {
  end(link_.greeted() ? Reply::Outcome::cut_off : Reply::Outcome::unreachable, cause);
}

void Connection::end(Reply::Outcome outcome, const std::string& cause) {
  ended_ = true;
  for (const auto& [id, call] : std::exchange(calls_, {})) {
    if (call.on_reply) call.on_reply({outcome, {}, Error(ErrorKind::resource, cause)});
  }
}

}  // namespace codims
