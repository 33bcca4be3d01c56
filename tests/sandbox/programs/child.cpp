// child MODE READABLE DEED [ARGUMENT]: enters the sandbox, does the deed, and says how it went.
#include <dlfcn.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <codims/files.hpp>
#include <codims/memory.hpp>
#include <csignal>
#include <filesystem>
#include <functional>
#include <latch>
#include <map>
#include <mutex>
#include <thread>

#include "engine/sandbox/worker_process.hpp"
#include "tests/sandbox/descriptor_passing.hpp"
#include "tests/sandbox/programs/limits.hpp"

namespace codims::testing {
namespace {

using Deed = std::function<std::string(const char* argument)>;

void say(const std::string& text) { send(worker_socket, text.data(), text.size(), MSG_NOSIGNAL); }

std::string outcome(long result) { return result >= 0 ? "done" : strerrorname_np(errno); }

// The memory is touched only if there is something to do `meanwhile`.
std::string mapped(const char* mebibytes, int flags, std::string (*meanwhile)() = nullptr) {
  const std::size_t size = std::stoul(mebibytes) << 20;
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return outcome(-1);  // NOLINT(performance-no-int-to-ptr)
  if (meanwhile == nullptr) return "done";
  std::memset(start, 1, size);
  return meanwhile();
}

std::string await_parent() {
  pollfd word{worker_socket, POLLIN, 0};
  return outcome(poll(&word, 1, 60'000));
}

// Long enough for the parent to have seen what this process holds.
std::string linger() {
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  return "done";
}

std::string run_threads(int count, const std::function<std::string()>& meanwhile) {
  std::mutex gate;
  std::vector<std::jthread> threads(static_cast<std::size_t>(count));
  const std::lock_guard shut(gate);
  for (std::jthread& thread : threads)
    thread = std::jthread([&] { const std::lock_guard pass(gate); });
  return meanwhile();
}

// Each of the four parts waits for the others, so they need four threads.
std::string use_tbb(const char*) {
  const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism, 4);
  std::latch together(4);
  tbb::task_arena(4).execute([&] {
    tbb::parallel_for(
        0, 4, [&](int) { together.arrive_and_wait(); }, tbb::simple_partitioner());
  });
  return "done";
}

std::string use_plugin(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  if (library == nullptr) return "refused";
  return std::to_string(reinterpret_cast<int (*)()>(dlsym(library, "library_version"))());
}

std::string touch_file(const char* path) {
  const InputFile file = InputFile::open(path);
  int sum = 0;
  for (std::size_t i = 0; i < file.size; i += 4096) sum += file.text()[i];
  check_memory();
  return linger() + std::to_string(sum);
}

// Answers a file with a memfd that holds its text twice.
std::string trade_descriptors(const char*) {
  std::string text(4, ' ');
  if (read(DescriptorMessage().receive(worker_socket), text.data(), text.size()) < 0)
    return "unread";
  const FileHandle answer(memfd_create("answer", MFD_ALLOW_SEALING));
  answer.write(text + text, "answer");
  const int sealed = fcntl(answer.number(), F_ADD_SEALS, F_SEAL_WRITE);
  DescriptorMessage().send(worker_socket, answer.number());
  return outcome(sealed);
}

std::string fill_memfds(bool keep_open) {
  const std::string text(child_limits.memory / 4, 'x');
  for (int i = 0; i < 5; ++i) {
    const int file = memfd_create("hoard", 0);
    if (write(file, text.data(), text.size()) < 0) return outcome(-1);
    if (keep_open) continue;
    static_cast<void>(mmap(nullptr, text.size(), PROT_READ, MAP_SHARED, file, 0));
    close(file);
  }
  return await_parent();
}

std::string connect_to(const char* port) {
  const sockaddr_in address{
      AF_INET, htons(static_cast<std::uint16_t>(std::stoi(port))), {htonl(INADDR_LOOPBACK)}};
  const int made = socket(AF_INET, SOCK_STREAM, 0);
  return outcome(
      made < 0 ? made : connect(made, reinterpret_cast<const sockaddr*>(&address), sizeof address));
}

std::string list_inheritance(const char*) {
  std::string text;
  for (int number = 0; number < 1024; ++number) {
    if (fcntl(number, F_GETFD) >= 0) text += std::to_string(number) + " ";
  }
  return text + (std::getenv("CODIMS_TEST_SECRET") != nullptr ? "secret" : "clean");
}

// Hands its own worker's socket to the test, so that only its death can end that one.
std::string start_worker(const char*) {
  const WorkerProcess worker({"/proc/self/exe", "free", "", "wait"}, child_limits);
  DescriptorMessage().send(worker_socket, worker.socket());
  return await_parent();
}

std::string spin(const char*) {
  for (;;) getpid();
}

std::string use_descriptors(const char*) {
  int last = 0;
  for (int next = 0; next >= 0; next = dup(0)) last = next;
  return std::to_string(last + 1);
}

std::map<std::string, Deed> deeds() {
  using Text = const char*;
  const auto opens = [](int flags) {
    return [flags](Text path) { return outcome(open(path, flags, 0600)); };
  };
  return {{"read", opens(O_RDONLY)},
          {"write", opens(O_WRONLY)},
          {"create", opens(O_RDONLY | O_CREAT)},
          {"empty", opens(O_RDONLY | O_TRUNC)},
          {"truncate", [](Text path) { return outcome(truncate(path, 0)); }},
          {"remove", [](Text path) { return outcome(unlink(path)); }},
          {"chmod", [](Text path) { return outcome(chmod(path, 0)); }},
          {"mkdir", [](Text path) { return outcome(mkdir(path, 0700)); }},
          {"list",
           [](Text path) -> std::string {
             return std::filesystem::directory_iterator(std::filesystem::canonical(path))
                 ->path()
                 .filename();
           }},
          {"map", touch_file},
          {"plugin", use_plugin},
          {"tbb", use_tbb},
          {"trade", trade_descriptors},
          {"threads", [](Text count) { return run_threads(std::stoi(count), linger); }},
          {"hold-threads", [](Text count) { return run_threads(std::stoi(count), await_parent); }},
          {"connect", connect_to},
          {"unix-socket", [](Text) { return outcome(socket(AF_UNIX, SOCK_DGRAM, 0)); }},
          {"fork", [](Text) { return outcome(fork()); }},
          {"exec", [](Text path) { return outcome(execl(path, path, nullptr)); }},
          {"signal", [](Text pid) { return outcome(kill(std::stoi(pid), 0)); }},
          {"signal-by-file",
           [](Text pid) { return outcome(fcntl(worker_socket, F_SETOWN, std::stoi(pid))); }},
          {"trace", [](Text pid) { return outcome(ptrace(PTRACE_SEIZE, std::stoi(pid), 0, 0)); }},
          {"set-limit",
           [](Text) {
             const rlimit limit{};
             return outcome(setrlimit(RLIMIT_CORE, &limit));
           }},
          {"reserve", [](Text size) { return mapped(size, MAP_PRIVATE); }},
          {"share", [](Text) { return mapped("1", MAP_SHARED); }},
          {"use", [](Text size) { return mapped(size, MAP_PRIVATE, linger); }},
          {"hold", [](Text size) { return mapped(size, MAP_PRIVATE, await_parent); }},
          {"hold-memfds", [](Text how) { return fill_memfds(how == std::string("open")); }},
          {"spin", spin},
          {"descriptors", use_descriptors},
          {"inheritance", list_inheritance},
          {"start-worker", start_worker},
          {"wait", [](Text) { return await_parent(); }},
          {"abort", [](Text) -> std::string { std::abort(); }},
          {"exit", [](Text status) -> std::string { _exit(std::stoi(status)); }}};
}

void hide_landlock() {
  scmp_filter_ctx rules = seccomp_init(SCMP_ACT_ALLOW);
  seccomp_rule_add(rules, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(landlock_create_ruleset), 0);
  seccomp_load(rules);
}

std::string run_child(const std::string& mode, const char* readable, const std::string& deed,
                      const char* argument) {
  if (mode == "no-landlock") hide_landlock();
  const auto confine = [&] {
    return enter_sandbox({readable}, child_limits) == FileAccess::listed ? "listed" : "none";
  };
  if (mode == "late") return run_threads(1, confine);
  const std::string access = mode == "free" ? "all" : confine();
  return deed == "access" ? access : deeds().at(deed)(argument);
}

}  // namespace
}  // namespace codims::testing

int main(int, char** argv) {
  try {
    codims::testing::say(codims::testing::run_child(argv[1], argv[2], argv[3], argv[4]));
  } catch (const std::exception& error) {
    codims::testing::say(error.what());
  }
}
