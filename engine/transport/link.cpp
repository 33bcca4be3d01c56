#include "engine/transport/link.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <codims/wire.hpp>

namespace codims {
namespace {

// Small enough to stay in the processor's cache while it is copied and encrypted.
constexpr std::size_t body_bytes_per_frame = 120 << 10;
constexpr std::size_t header_bytes = 19;
constexpr std::uint64_t most_heartbeat_ticks = 10;
static_assert(header_bytes + most_head_bytes + body_bytes_per_frame < most_frame_bytes);

std::string header_and_head(const Packet& packet) {
  WireWriter out;
  out.field(packet.type);
  out.field(packet.kind);
  out.field(packet.call);
  out.field(static_cast<std::uint32_t>(packet.message.head.size()));
  out.field(static_cast<std::uint32_t>(packet.message.body.size()));
  return out.take() + packet.message.head;
}

// Short packets weigh more than their bytes.
std::size_t queue_weight(const Packet& packet) { return sizeof packet + packet.message.size(); }

Sent send_frame(Socket& socket, std::string_view route, std::string_view first,
                std::string_view second) {
  const Sent routed = route.empty() ? Sent::yes : socket.send(route, {}, true);
  return routed == Sent::yes ? socket.send(first, second) : routed;
}

}  // namespace

bool Ticker::due() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_) return false;
  next_ = now + period;
  return true;
}

std::chrono::milliseconds Ticker::time_left() const {
  const auto left = next_ - std::chrono::steady_clock::now();
  return std::max(std::chrono::ceil<std::chrono::milliseconds>(left), {});
}

Link::Link(std::chrono::milliseconds patience) : patience_ticks_(patience / Ticker::period) {
  send({PacketType::hello, static_cast<std::uint64_t>(patience.count()), protocol_version});
}

void Link::send(Packet packet) {
  queued_bytes_ += queue_weight(packet);
  const bool may_pass =
      packet.message.body.size() <= body_bytes_per_frame &&
      std::none_of(long_packets_.begin(), long_packets_.end(),
                   [&](const Packet& ahead) { return ahead.call == packet.call; });
  (may_pass ? short_packets_ : long_packets_).push_back(std::move(packet));
}

bool Link::withdraw(std::uint64_t call) {
  bool found = false;
  const auto unbegun = long_packets_.begin() + (body_sent_ > 0 ? 1 : 0);
  const auto kept = std::remove_if(unbegun, long_packets_.end(), [&](const Packet& packet) {
    if (packet.call != call) return false;
    found = found || packet.type != PacketType::part;
    queued_bytes_ -= queue_weight(packet);
    return true;
  });
  long_packets_.erase(kept, long_packets_.end());
  return found;
}

Sent Link::flush(Socket& socket, std::string_view route) {
  while (!short_packets_.empty() || !long_packets_.empty()) {
    const bool is_long = short_packets_.empty();
    std::deque<Packet>& queue = is_long ? long_packets_ : short_packets_;
    const Packet& packet = queue.front();
    const std::size_t offset = is_long ? body_sent_ : 0;
    const std::string_view piece = packet.message.body.view.substr(offset, body_bytes_per_frame);
    const std::string lead =
        offset == 0 ? header_and_head(packet) : std::string{static_cast<char>(PacketType::more)};
    if (const Sent sent = send_frame(socket, route, lead, piece); sent != Sent::yes) return sent;
    ticks_since_sent_ = 0;
    const bool whole = offset + piece.size() == packet.message.body.size();
    if (is_long) body_sent_ = whole ? 0 : offset + piece.size();
    if (whole) {
      queued_bytes_ -= queue_weight(packet);
      queue.pop_front();
    }
  }
  return Sent::yes;
}

std::optional<Packet> Link::receive(std::string_view frame) {
  ticks_since_heard_ = 0;
  if (frame.starts_with(static_cast<char>(PacketType::more))) return continue_body(frame.substr(1));
  if (frame.size() < header_bytes) throw_protocol_error("a frame with no header");
  WireReader header(frame);
  Packet packet;
  header.field(packet.type);
  header.field(packet.kind);
  header.field(packet.call);
  const std::size_t head_size = header.read<std::uint32_t>();
  const std::size_t body_size = header.read<std::uint32_t>();
  frame.remove_prefix(header_bytes);
  if (head_size > most_head_bytes || body_size > most_body_bytes) {
    throw_protocol_error("a message that is too large");
  }
  if (frame.size() < head_size || frame.size() - head_size > body_size) {
    throw_protocol_error("a frame of the wrong length");
  }
  packet.message.head = frame.substr(0, head_size);
  frame.remove_prefix(head_size);

  if (packet.type == PacketType::goodbye) return packet;
  if (!greeted_) {
    take_hello(packet);
    return std::nullopt;
  }
  if (packet.type == PacketType::heartbeat) return std::nullopt;

  const Buffer<char> body(body_size);
  std::copy(frame.begin(), frame.end(), body.data());
  packet.message.body = {body.owner(), {body.data(), body_size}};
  if (frame.size() == body_size) return packet;
  if (arriving_) throw_protocol_error("a long message inside another");
  arriving_ = std::move(packet);
  arriving_body_ = body;
  body_received_ = frame.size();
  return std::nullopt;
}

std::optional<Packet> Link::continue_body(std::string_view bytes) {
  if (!arriving_ || bytes.size() > arriving_body_.size() - body_received_) {
    throw_protocol_error("bytes that belong to no message");
  }
  std::copy(bytes.begin(), bytes.end(), arriving_body_.data() + body_received_);
  body_received_ += bytes.size();
  if (body_received_ < arriving_body_.size()) return std::nullopt;
  arriving_body_ = {};
  return std::exchange(arriving_, std::nullopt);
}

void Link::take_hello(const Packet& hello) {
  if (hello.type != PacketType::hello) throw_protocol_error("a message before the hello");
  if (hello.kind != protocol_version) {
    throw Error(ErrorKind::data,
                fmt::format("one side speaks version {} of the protocol, and the other version {}",
                            hello.kind, protocol_version));
  }
  greeted_ = true;
  const std::uint64_t their_ticks = hello.call / std::uint64_t{Ticker::period.count()};
  heartbeat_ticks_ = static_cast<std::int64_t>(
      std::clamp<std::uint64_t>(their_ticks / 8, 1, most_heartbeat_ticks));
}

bool Link::tick() {
  if (++ticks_since_sent_ >= heartbeat_ticks_ && queued_bytes_ == 0) send({});
  return ++ticks_since_heard_ <= patience_ticks_;
}

bool Link::is_hello(std::string_view frame) {
  return frame.starts_with(static_cast<char>(PacketType::hello));
}

void Link::say_goodbye(Socket& socket, std::string_view route, const std::string& reason) {
  send_frame(socket, route, header_and_head({.type = PacketType::goodbye, .message = {reason}}),
             {});
}

}  // namespace codims
