#include "engine/transport/served_peer.hpp"

#include <codims/wire.hpp>

namespace codims {
namespace {

constexpr std::size_t most_unread_bytes = 8 << 20;

}  // namespace

ServedPeer::~ServedPeer() {
  for (const auto& [id, entry] : unanswered_) {
    if (const std::shared_ptr<OpenCall> call = entry.call.lock()) call->cancel();
  }
}

void ServedPeer::take(Packet packet) {
  switch (packet.type) {
    case PacketType::request: open(std::move(packet)); break;
    case PacketType::cancel: cancel(packet.call); break;
    case PacketType::receipt:
      if (!unanswered_.contains(packet.call)) break;
      receipts_[packet.call] += WireReader(packet.message.head).read<std::uint64_t>();
      break;
    default: throw_protocol_error("a message of the wrong type");
  }
}

void ServedPeer::open(Packet request) {
  const std::uint64_t id = request.call;
  const std::size_t cost = request_cost(request.message);
  if (unanswered_.contains(id)) throw_protocol_error("two calls with one number");
  if (credit_used_ + cost > request_credit) throw_protocol_error("a request without credit");
  credit_used_ += cost;
  unhandled_.push_back(std::make_shared<OpenCall>(peer_, std::move(request), post_));
  unanswered_[id] = {unhandled_.back(), cost};
}

void ServedPeer::cancel(std::uint64_t id) {
  if (const std::shared_ptr<OpenCall> call = find(id)) call->cancel();
  if (link_.withdraw(id)) link_.send(reply_packet(id, OpenCall::cancellation()));
}

void ServedPeer::send(Packet packet) {
  if (packet.type != PacketType::part) {
    credit_used_ -= unanswered_.at(packet.call).cost;
    unanswered_.erase(packet.call);
    receipts_.erase(packet.call);
  }
  link_.send(std::move(packet));
}

std::shared_ptr<OpenCall> ServedPeer::next_call() {
  if (unhandled_.empty() || link_.queued_bytes() >= most_unread_bytes) return nullptr;
  std::shared_ptr<OpenCall> call = std::move(unhandled_.front());
  unhandled_.pop_front();
  return call;
}

void ServedPeer::pass_on_receipts() {
  if (link_.queued_bytes() >= most_unread_bytes) return;
  for (const auto& [id, cost] : receipts_) {
    if (const std::shared_ptr<OpenCall> call = find(id)) call->take_receipt(cost);
  }
  receipts_.clear();
}

std::shared_ptr<OpenCall> ServedPeer::find(std::uint64_t id) const {
  const auto entry = unanswered_.find(id);
  return entry == unanswered_.end() ? nullptr : entry->second.call.lock();
}

}  // namespace codims
