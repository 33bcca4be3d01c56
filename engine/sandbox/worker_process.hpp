#pragma once

#include <sys/types.h>

#include <future>
#include <optional>

#include "engine/launch/process_handle.hpp"
#include "engine/sandbox/sandbox.hpp"

namespace codims {

// Where a worker finds its end of the socket pair, a Unix stream.
inline constexpr int worker_socket = 3;

struct WorkerEnding {
  int exit_status = 0;
  int signal = 0;           // 0 if it exited
  bool over_limit = false;  // of memory, threads or processor time
  std::string description;  // such as "died of SIGSEGV (Segmentation fault)"
};

// A child that has the socket, /dev/null as its standard streams, and no other descriptor. Of the
// environment it gets only LD_LIBRARY_PATH. It is killed when it passes its limit of memory or of
// threads, when this object is destroyed, and when this process dies, but it outlives the thread
// that started it. All methods are safe to call from several threads.
class WorkerProcess {
 public:
  // `arguments` start with the program's path. Throws a resource error if it cannot be run.
  WorkerProcess(const std::vector<std::string>& arguments, const SandboxLimits& limits);
  ~WorkerProcess();

  pid_t pid() const { return pid_; }

  // Reads as ended once the worker has. Send with MSG_NOSIGNAL.
  int socket() const { return socket_.number(); }

  void kill() const;
  WorkerEnding wait() const;
  bool has_ended() const;

 private:
  FileHandle socket_;
  pid_t pid_ = 0;
  std::optional<ProcessHandle> process_;
  std::shared_future<WorkerEnding> ending_;
};

}  // namespace codims
