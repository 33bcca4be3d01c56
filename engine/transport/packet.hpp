#pragma once

#include "engine/transport/message.hpp"

// The wire protocol, which docs/depots.md describes. Its invariants:
//
// 1. Each side's first packet is a hello with the same version, and each then sends something
//    often enough for the other's patience.
// 2. Each request gets exactly one answer or failure, after all its parts, even if it is cancelled.
// 3. The requests that have not had theirs cost at most `request_credit` together.
// 4. A part is sent only while the call's parts without a receipt cost less than `part_credit`.
//
// A side that sees one of these broken ends the connection.
namespace codims {

enum class PacketType : std::uint8_t {
  hello = 1,  // `kind` is the protocol's version, and `call` the sender's patience in milliseconds
  goodbye,    // the head says why
  heartbeat,
  request,
  cancel,
  receipt,  // the head is the cost of a part that has been used
  part,
  answer,
  failure,
  more,  // not a packet: a frame that continues a long body
};

struct Packet {
  PacketType type = PacketType::heartbeat;
  std::uint64_t call = 0;
  std::uint16_t kind = 0;
  Message message = {};
};

inline constexpr std::size_t request_credit = 96 << 20;
inline constexpr std::size_t part_credit = 4 << 20;

// The surcharges bound the number of small messages.
inline std::size_t request_cost(const Message& request) { return request.size() + (32 << 10); }
inline std::size_t part_cost(const Message& part) { return part.size() + (4 << 10); }

Packet reply_packet(std::uint64_t call, Reply reply);
Reply reply_of(Packet packet);

[[noreturn]] void throw_protocol_error(std::string_view fault);

}  // namespace codims
