#pragma once

#include <sys/socket.h>

#include <array>
#include <cstring>

namespace codims::testing {

// One byte with one descriptor.
class DescriptorMessage {
 public:
  void send(int socket, int descriptor) {
    cmsghdr* header = CMSG_FIRSTHDR(&message_);
    *header = {CMSG_LEN(sizeof descriptor), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    sendmsg(socket, &message_, MSG_NOSIGNAL);
  }

  int receive(int socket) {
    int descriptor = -1;
    if (recvmsg(socket, &message_, 0) == 1 && message_.msg_controllen > 0) {
      std::memcpy(&descriptor, CMSG_DATA(CMSG_FIRSTHDR(&message_)), sizeof descriptor);
    }
    return descriptor;
  }

 private:
  char byte_ = 0;
  iovec part_{&byte_, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control_{};
  msghdr message_{nullptr, 0, &part_, 1, control_.data(), control_.size(), 0};
};

}  // namespace codims::testing
