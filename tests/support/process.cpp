#include "tests/support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <system_error>
#include <thread>

namespace codims::testing {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(std::map<std::string, std::string> given,
                                          const std::string& home) {
  given.emplace("CODIMS_HOME", home);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    given.emplace(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
  }
  std::vector<std::string> entries;
  entries.reserve(given.size());
  for (const auto& [name, value] : given) entries.emplace_back(name + "=").append(value);
  return entries;
}

int open_terminal() {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
  const winsize size{.ws_row = 40, .ws_col = 200};
  if (terminal < 0 || unlockpt(terminal) != 0 || ioctl(terminal, TIOCSWINSZ, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot open a terminal");
  }
  return terminal;
}

}  // namespace

std::string codims_path() { return CODIMS_PROGRAM; }

Process::Process(const Launch& launch) {
  // Files never fill up as pipes do, and a child that outlives the program cannot hold them open.
  std::array streams{files_.write("in", launch.input), files_.write("out", ""),
                     files_.write("err", "")};
  if (launch.on_terminal) {
    terminal_ = open_terminal();
    streams.fill(ptsname(terminal_));
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i) {
    posix_spawn_file_actions_addopen(&actions, i, streams.at(i).c_str(), O_RDWR, 0);
  }
  if (!launch.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, launch.folder.c_str());

  // Signals that the test's runner ignores must still reach the program.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, launch.on_terminal
                                            ? POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID
                                            : POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> words = launch.arguments;
  words.insert(words.begin(), launch.program);
  std::vector<std::string> environment = environment_with(launch.environment, files_.path("home"));
  const int failure = posix_spawnp(&pid_, launch.program.c_str(), &actions, &attributes,
                                   pointers_to(words).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (failure != 0) throw std::system_error(failure, std::generic_category(), launch.program);
}

Process::~Process() {
  if (running()) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  if (terminal_ >= 0) close(terminal_);
}

bool Process::running() {
  int status = 0;
  if (!status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
  return !status_;
}

void Process::signal(int number) {
  if (running()) kill(pid_, number);
}

void Process::type(std::string_view keys) const {
  if (write(terminal_, keys.data(), keys.size()) != std::ssize(keys)) {
    throw std::system_error(errno, std::generic_category(), "cannot type");
  }
}

std::string Process::out() {
  if (terminal_ < 0) return read_file(files_.path("out"));
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(terminal_, buffer.data(), buffer.size())) > 0;) {
    screen_.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return screen_;
}

std::string Process::err() const { return read_file(files_.path("err")); }

Finished Process::wait(int seconds) {
  const auto ended = [this] {
    if (terminal_ >= 0) out();  // or it may block on a full terminal
    return !running();
  };
  eventually(ended, seconds);
  if (!status_) throw std::runtime_error("the program has not ended; it wrote: " + out() + err());
  return {*status_, out(), err()};
}

Finished run_process(const Launch& launch) { return Process(launch).wait(); }

Finished run_codims(std::vector<std::string> arguments, std::string input) {
  return run_process({.arguments = std::move(arguments), .input = std::move(input)});
}

bool eventually(const std::function<bool()>& condition, int seconds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
  for (int pause_ms = 1; !condition(); pause_ms = std::min(pause_ms + 1, 50)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(pause_ms));
  }
  return true;
}

}  // namespace codims::testing
