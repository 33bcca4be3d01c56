#include "engine/sandbox/worker_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <codims/error.hpp>
#include <codims/memory.hpp>
#include <csignal>
#include <cstring>

#include "engine/sandbox/process_usage.hpp"

namespace codims {
namespace {

constexpr std::chrono::milliseconds between_looks{20};
constexpr std::size_t birth_stack_size = 64 << 10;

struct Birth {
  std::vector<char*> arguments;
  std::array<char*, 2> environment{};
  int socket = -1;
  pid_t parent = getpid();
  int fault = 0;
};

// Runs in the child while it still shares its parent's memory, so it only makes system calls.
int become_worker(void* shared) {
  Birth& birth = *static_cast<Birth*>(shared);
  const struct sigaction usual {};
  for (int number = 1; number < NSIG; ++number) sigaction(number, &usual, nullptr);
  const sigset_t none{};
  const bool ready =
      prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == birth.parent && setsid() >= 0 &&
      dup2(birth.socket, worker_socket) >= 0 && fcntl(worker_socket, F_SETFD, 0) == 0 &&
      close_range(0, STDERR_FILENO, 0) == 0 && close_range(worker_socket + 1, ~0U, 0) == 0 &&
      open("/dev/null", O_RDWR) == STDIN_FILENO && dup(0) >= 0 && dup(0) >= 0 &&
      sigprocmask(SIG_SETMASK, &none, nullptr) == 0;
  if (ready) execve(birth.arguments[0], birth.arguments.data(), birth.environment.data());
  birth.fault = errno;
  return EXIT_FAILURE;
}

// Unlike fork, this does not copy a large parent. It leaves this thread's signals blocked.
pid_t spawn_worker(const std::vector<std::string>& arguments, int socket) {
  Birth birth{.socket = socket};
  for (const std::string& word : arguments)
    birth.arguments.push_back(const_cast<char*>(word.c_str()));
  birth.arguments.push_back(nullptr);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with("LD_LIBRARY_PATH=")) birth.environment[0] = *entry;
  }
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
  std::vector<std::byte> stack(birth_stack_size);
  const pid_t pid =
      clone(become_worker, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | SIGCHLD, &birth);
  if (pid > 0 && birth.fault == 0) return pid;
  if (pid > 0) {
    waitpid(pid, nullptr, 0);
    errno = birth.fault;
  }
  throw_file_error("run", arguments.at(0));
}

// Returns once the worker has ended or been killed, with the limit that it passed, if any.
std::string watch_worker(pid_t pid, const ProcessHandle& process, const SandboxLimits& limits) {
  clockid_t processor_clock = 0;
  clock_getcpuclockid(pid, &processor_clock);
  timespec used{};
  while (!process.ends_within(between_looks)) {
    const timespec before = used;
    const bool idle = clock_gettime(processor_clock, &used) == 0 && used.tv_sec == before.tv_sec &&
                      used.tv_nsec == before.tv_nsec;
    if (idle) continue;
    const ProcessUsage usage = usage_of(pid);
    if (usage.memory <= limits.memory && usage.threads <= limits.threads) continue;
    process.signal(SIGKILL);
    return usage.memory > limits.memory ? format_bytes(limits.memory) + " of memory"
                                        : fmt::format("{} threads", limits.threads);
  }
  return {};
}

WorkerEnding collect_worker(pid_t pid, std::string limit_passed, const SandboxLimits& limits) {
  int status = 0;
  waitpid(pid, &status, 0);
  if (WIFEXITED(status)) {
    return {.exit_status = WEXITSTATUS(status),
            .description = fmt::format("exited with status {}", WEXITSTATUS(status))};
  }
  const int number = WTERMSIG(status);
  if (number == SIGXCPU)
    limit_passed = fmt::format("{} s of processor time", limits.cpu_time.count());
  const char* name = sigabbrev_np(number);
  return {.signal = number,
          .over_limit = !limit_passed.empty(),
          .description = !limit_passed.empty() ? "passed its limit of " + limit_passed
                         : name == nullptr
                             ? fmt::format("died of signal {}", number)
                             : fmt::format("died of SIG{} ({})", name, sigdescr_np(number))};
}

}  // namespace

// The kernel kills the child when the thread that made it ends, so it gets a thread of its own.
WorkerProcess::WorkerProcess(const std::vector<std::string>& arguments,
                             const SandboxLimits& limits) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_file_error("run", arguments.at(0));
  }
  socket_ = FileHandle(ends[0]);
  const FileHandle workers_end(ends[1]);
  std::packaged_task<void()> start([&] {
    pid_ = spawn_worker(arguments, workers_end.number());
    process_.emplace(pid_);
  });
  std::future<void> started = start.get_future();
  ending_ = std::async(std::launch::async, [this, limits, start = std::move(start)]() mutable {
    start();
    return process_ ? collect_worker(pid_, watch_worker(pid_, *process_, limits), limits)
                    : WorkerEnding{};
  });
  started.get();
}

WorkerProcess::~WorkerProcess() {
  kill();
  ending_.wait();
}

void WorkerProcess::kill() const { process_->signal(SIGKILL); }

WorkerEnding WorkerProcess::wait() const { return ending_.get(); }

bool WorkerProcess::has_ended() const { return process_->ends_within({}); }

}  // namespace codims
