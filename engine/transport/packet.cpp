#include "engine/transport/packet.hpp"

#include <fmt/core.h>

#include <codims/memory.hpp>
#include <codims/wire.hpp>

namespace codims {
namespace {

constexpr std::size_t most_text_bytes = 16 << 10;

}  // namespace

std::optional<Error> oversize_error(const Message& message) {
  const bool long_head = message.head.size() > most_head_bytes;
  if (!long_head && message.body.size() <= most_body_bytes) return std::nullopt;
  return Error(
      ErrorKind::resource,
      fmt::format("a message's {} is larger than the limit of {}", long_head ? "head" : "body",
                  format_bytes(long_head ? most_head_bytes : most_body_bytes)));
}

Packet reply_packet(std::uint64_t call, Reply reply) {
  const std::optional<Error> error = reply.error ? reply.error : oversize_error(reply.message);
  if (!error) return {PacketType::answer, call, 0, std::move(reply.message)};
  WireWriter head;
  head.field(error->kind());
  head.field(error->range().begin);
  head.field(error->range().end);
  head.field(printable_text(error->what()));
  head.field(printable_text(error->hint()));
  return {PacketType::failure, call, 0, {head.take()}};
}

Reply reply_of(Packet packet) {
  if (packet.type == PacketType::answer) return {.message = std::move(packet.message)};
  WireReader head(packet.message.head);
  const ErrorKind kind = std::min(head.read<ErrorKind>(), ErrorKind::internal);
  const SourceRange range{head.read<std::uint32_t>(), head.read<std::uint32_t>()};
  const std::string cause = printable_text(head.read<std::string>());
  return Reply::failure(Error(kind, cause, printable_text(head.read<std::string>()), range));
}

std::string printable_text(std::string_view text) {
  std::string safe(text.substr(0, most_text_bytes));
  for (char& letter : safe) {
    if (static_cast<unsigned char>(letter) < ' ' || letter == '\x7f') letter = ' ';
  }
  return safe;
}

void throw_protocol_error(std::string_view fault) {
  throw Error(ErrorKind::data, fmt::format("the protocol was broken by {}", fault));
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorKind::resource, "the system has no more memory to give"};
  } catch (const std::exception& error) {
    return {ErrorKind::internal, error.what()};
  }
}

}  // namespace codims
