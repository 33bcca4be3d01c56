#include "engine/launch/process_handle.hpp"

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace codims {

ProcessHandle::ProcessHandle(pid_t pid)
    : handle_(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))) {
  if (handle_.number() < 0 && errno != ESRCH) {
    throw_file_error("watch the process", std::to_string(pid));
  }
}

void ProcessHandle::signal(int number) const {
  syscall(SYS_pidfd_send_signal, handle_.number(), number, nullptr, 0);
}

bool ProcessHandle::ends_within(std::chrono::milliseconds time) const {
  if (handle_.number() < 0) return true;
  pollfd ended{handle_.number(), POLLIN, 0};
  int ready = 0;
  do {
    ready = poll(&ended, 1, static_cast<int>(time.count()));
  } while (ready < 0 && errno == EINTR);
  return ready > 0;
}

}  // namespace codims
