#pragma once

#include <chrono>
#include <codims/block_store.hpp>
#include <codims/error.hpp>
#include <optional>
#include <string>

namespace codims {

inline constexpr std::uint16_t protocol_version = 1;

// What a request asks for. The numbers are part of the protocol.
enum class RequestKind : std::uint16_t {
  node_status = 1,
  node_stop = 2,
  node_add_members = 3,
  block_put = 16,
  block_get = 17,
  block_check = 18,
  block_copy = 19,
  data_set_remove = 20,
  job_open = 32,
  job_close = 33,
  job_task = 34,
  job_supply = 35,
  job_fetch = 36,
};

// The head is for a few fields, and the body for bulk, which is sent from where it lies.
struct Message {
  std::string head = {};
  Bytes body = {};

  std::size_t size() const { return head.size() + body.size(); }
};

inline constexpr std::size_t most_head_bytes = 64 << 10;
inline constexpr std::size_t most_body_bytes = most_block_bytes;

// How long a peer may say nothing before it counts as dead.
inline constexpr std::chrono::milliseconds usual_patience{4000};

// How a call ended.
struct Reply {
  enum class Outcome : std::uint8_t {
    answered,
    failed,       // the node sent an error
    unreachable,  // refused, silent, or not the node with that key
    cut_off,      // a working connection broke, so a new one may work
  };

  Outcome outcome = Outcome::answered;
  Message message = {};
  std::optional<Error> error = {};  // unless answered; it does not name the node

  static Reply failure(Error error) { return {Outcome::failed, {}, std::move(error)}; }
};

// The error for a message that is too large to send.
std::optional<Error> oversize_error(const Message& message);

// Text from another machine, made safe for a terminal or a log.
std::string printable_text(std::string_view text);

// The std::exception that is being handled, as an error that a reply can carry.
Error current_error();

}  // namespace codims
