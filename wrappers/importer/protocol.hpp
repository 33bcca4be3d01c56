#pragma once

#include <sys/socket.h>

#include <cerrno>
#include <cstdint>
#include <string_view>

// An importer's one argument is the bytes of memory that it may take.
// It reads one time step for each request, until its standard input, a socket, is closed.
// It has failed if it writes to standard error. A message is a length of 64 bits and its bytes.
//   The request is a message "STEP PATH".
//   The answer is a message from a ByteWriter, with three counted lists: the file's times (only
//   for step 0), warnings, and the names of blocks.
//   A message follows for each block, with a VTK XML document of raw values.
namespace codims {

inline constexpr std::uint32_t importer_version = 2;

// If it is open, it holds Landlock rules that the importer takes on before it reads.
inline constexpr int importer_rules_descriptor = 3;

// Both return false if the other end has gone.
inline bool send_message(int socket, std::string_view bytes) {
  const std::uint64_t size = bytes.size();
  const std::string_view length(reinterpret_cast<const char*>(&size), sizeof size);
  for (std::string_view rest : {length, bytes}) {
    while (!rest.empty()) {
      const ssize_t count = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
      if (count < 0 && errno != EINTR) return false;
      if (count > 0) rest.remove_prefix(static_cast<std::size_t>(count));
    }
  }
  return true;
}

inline bool receive_bytes(int socket, void* out, std::size_t size) {
  for (std::size_t filled = 0; filled < size;) {
    const ssize_t count =
        recv(socket, static_cast<char*>(out) + filled, size - filled, MSG_WAITALL);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) filled += static_cast<std::size_t>(count);
  }
  return true;
}

}  // namespace codims
