#include "engine/jobs/channel.hpp"

#include <sys/socket.h>

#include <cerrno>
#include <codims/buffer.hpp>
#include <new>

namespace codims::jobs {
namespace {

struct FrameHeader {
  std::uint64_t kind;
  std::uint64_t number;
  std::uint64_t head_size;
  std::uint64_t body_size;
};

template <class Byte, class Move>
bool move_all(Byte* bytes, std::size_t size, Move move) {
  while (size > 0) {
    const ssize_t moved = move(bytes, size);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return false;
    bytes += moved;
    size -= static_cast<std::size_t>(moved);
  }
  return true;
}

}  // namespace

void Channel::send(const Frame& frame) {
  const Message& message = frame.message;
  const FrameHeader header{static_cast<std::uint64_t>(frame.kind), frame.number,
                           message.head.size(), message.body.size()};
  const std::string front =
      std::string(reinterpret_cast<const char*>(&header), sizeof header) + message.head;
  const auto write = [this](const char* bytes, std::size_t size) {
    return ::send(descriptor_, bytes, size, MSG_NOSIGNAL);
  };
  const std::lock_guard lock(sending_);
  if (move_all(front.data(), front.size(), write)) {
    move_all(message.body.view.data(), message.body.size(), write);
  }
}

std::optional<Frame> Channel::receive() const {
  const auto read = [this](char* bytes, std::size_t size) {
    return recv(descriptor_, bytes, size, MSG_WAITALL);
  };
  FrameHeader header{};
  if (!move_all(reinterpret_cast<char*>(&header), sizeof header, read) ||
      header.head_size > most_head_bytes || header.body_size > most_body_bytes) {
    return std::nullopt;
  }
  // Not by `allocate`, which refuses at the memory limit: a frame is small, and cannot be skipped.
  constexpr std::align_val_t alignment{64};
  char* const body = static_cast<char*>(operator new(header.body_size + buffer_slack, alignment));
  const std::shared_ptr<char> owner(body, [](char* bytes) { operator delete(bytes, alignment); });
  Frame frame{static_cast<Frame::Kind>(header.kind),
              header.number,
              {std::string(header.head_size, '\0'), {owner, {body, header.body_size}}}};
  const bool whole = move_all(frame.message.head.data(), header.head_size, read) &&
                     move_all(body, header.body_size, read);
  return whole ? std::optional(std::move(frame)) : std::nullopt;
}

}  // namespace codims::jobs
