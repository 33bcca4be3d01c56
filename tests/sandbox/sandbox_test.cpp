#include <doctest/doctest.h>
#include <fcntl.h>
#include <lz4.h>
#include <netinet/in.h>
#include <unistd.h>

#include <codims/error.hpp>
#include <csignal>
#include <filesystem>

#include "engine/sandbox/worker_process.hpp"
#include "tests/sandbox/descriptor_passing.hpp"
#include "tests/sandbox/programs/limits.hpp"
#include "tests/support/test_files.hpp"

namespace codims::testing {
namespace {

// docs/reliability.md says why two cases cannot run under one.
constexpr auto sanitizer = std::string_view(CODIMS_SANITIZE);

std::string read_to_end(int descriptor) {
  std::string text;
  for (char letter = 0; read(descriptor, &letter, 1) == 1;) text += letter;
  return text;
}

struct Sandboxed {
  Sandboxed() {
    std::filesystem::create_directory(readable);
    scratch.write("listed/file", "text");
    scratch.write("secret", "text");
  }

  WorkerProcess start(const std::string& deed, const std::string& argument = "") const {
    return {{CODIMS_CHILD, mode, readable, deed, argument}, child_limits};
  }

  // What the child said, or else how it ended.
  std::string attempt(const std::string& deed, const std::string& argument = "") const {
    const WorkerProcess child = start(deed, argument);
    const std::string said = read_to_end(child.socket());
    return said.empty() ? child.wait().description : said;
  }

  bool has_landlock() const {
    if (attempt("access") != "none") return true;
    MESSAGE("skipped: this kernel has no Landlock");
    return false;
  }

  Scratch scratch;
  std::string readable = scratch.path("listed");
  std::string file = scratch.path("listed/file");
  std::string secret = scratch.path("secret");
  std::string mode = "confined";
};

TEST_CASE_FIXTURE(Sandboxed, "a worker reads only what is listed") {
  if (!has_landlock()) return;
  CHECK(attempt("read", file) == "done");
  CHECK(attempt("list", readable) == "file");
  CHECK(attempt("read", "/proc/self/statm") == "done");
  std::filesystem::create_symlink(secret, readable + "/link");
  for (const std::string& path :
       {secret, scratch.path(), readable + "/link", readable + "/../secret"}) {
    CHECK(attempt("read", path) == "EACCES");
  }
  readable = secret;
  CHECK(attempt("read", secret) == "done");
  CHECK(attempt("read", file) == "EACCES");
}

TEST_CASE_FIXTURE(Sandboxed, "a worker loads plug-ins only from a listed folder") {
  if (!has_landlock()) return;
  CHECK(attempt("plugin", CODIMS_CHILD_PLUGIN) == "refused");
  readable = std::filesystem::path(CODIMS_CHILD_PLUGIN).parent_path();
  CHECK(attempt("plugin", CODIMS_CHILD_PLUGIN) == std::to_string(LZ4_VERSION_NUMBER));
}

TEST_CASE_FIXTURE(Sandboxed, "without Landlock a worker opens no file") {
  mode = "no-landlock";
  CHECK(attempt("access") == "none");
  CHECK(attempt("read", file) == "EPERM");
  CHECK(attempt("read", secret) == "EPERM");
}

TEST_CASE_FIXTURE(Sandboxed, "with or without Landlock") {
  for (const char* each : {"confined", "no-landlock"}) {
    mode = each;
    CAPTURE(mode);
    CHECK(attempt("tbb") == "done");

    const WorkerProcess trader = start("trade");
    DescriptorMessage().send(trader.socket(), FileHandle::open(secret, O_RDONLY).number());
    const FileHandle answer(DescriptorMessage().receive(trader.socket()));
    CHECK(read_to_end(trader.socket()) == "done");
    lseek(answer.number(), 0, SEEK_SET);
    CHECK(read_to_end(answer.number()) == "texttext");

    for (const std::string deed : {"write", "empty", "truncate", "remove", "chmod"}) {
      CHECK_MESSAGE(attempt(deed, file) == "EPERM", deed);
    }
    CHECK(read_file(file) == "text");
    CHECK(attempt("create", file + "2") == "EPERM");
    CHECK(attempt("mkdir", file + "2") == "EPERM");
    CHECK(attempt("exec", CODIMS_CHILD) == "EPERM");

    const WorkerProcess other = start("wait");
    for (const std::string deed :
         {"fork", "signal", "signal-by-file", "trace", "unix-socket", "set-limit", "share"}) {
      CHECK_MESSAGE(attempt(deed, std::to_string(other.pid())) == "EPERM", deed);
    }
  }
}

TEST_CASE_FIXTURE(Sandboxed, "a worker cannot reach a port that others can") {
  const FileHandle listener(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  REQUIRE(bind(listener.number(), reinterpret_cast<sockaddr*>(&address), size) == 0);
  REQUIRE(listen(listener.number(), 4) == 0);
  getsockname(listener.number(), reinterpret_cast<sockaddr*>(&address), &size);
  const std::string port = std::to_string(ntohs(address.sin_port));
  CHECK(attempt("connect", port) == "EPERM");
  mode = "free";
  CHECK(attempt("connect", port) == "done");
}

TEST_CASE_FIXTURE(Sandboxed, "the sandbox refuses what it cannot honour") {
  readable += "-not";
  CHECK(attempt("access").starts_with("the sandbox cannot read") == has_landlock());
  mode = "late";
  CHECK(attempt("access") == "the sandbox cannot confine threads that already run");
}

TEST_CASE_FIXTURE(Sandboxed, "the memory limit counts what a worker holds" *
                                 doctest::skip(!sanitizer.empty())) {
  const std::string stopped = "passed its limit of 32 MiB of memory";
  CHECK(attempt("use", "20") == "done");
  CHECK(attempt("hold", "40") == stopped);
  CHECK(attempt("hold-memfds", "open") == stopped);
  CHECK(attempt("hold-memfds", "mapped") == stopped);
  CHECK(attempt("reserve", "100000") == "ENOMEM");
  CHECK(attempt("threads", "20") == "done");
  if (!has_landlock()) return;
  std::filesystem::resize_file(file, std::size_t{256} << 20);
  CHECK(attempt("map", file) == "done" + std::to_string('t'));
}

TEST_CASE_FIXTURE(Sandboxed, "threads and descriptors are limited") {
  CHECK(attempt("hold-threads", "24") == "passed its limit of 24 threads");
  CHECK(attempt("descriptors") == "32");
}

TEST_CASE_FIXTURE(Sandboxed, "processor time is limited" * doctest::test_suite("slow")) {
  const WorkerEnding ending = start("spin").wait();
  CHECK(ending.over_limit);
  CHECK(ending.description == "passed its limit of 1 s of processor time");
}

TEST_CASE_FIXTURE(Sandboxed, "a worker's ending is reported") {
  CHECK(start("exit", "7").wait().exit_status == 7);
  CHECK(attempt("exit", "7") == "exited with status 7");
  CHECK(attempt("abort") == "died of SIGABRT (Aborted)");
  const WorkerProcess waiting = start("wait");
  CHECK(!waiting.has_ended());
  waiting.kill();
  CHECK(waiting.wait().signal == SIGKILL);
  CHECK(waiting.has_ended());
}

TEST_CASE_FIXTURE(Sandboxed,
                  "a worker that cannot start is an error" * doctest::skip(sanitizer == "thread")) {
  CHECK_THROWS_AS(WorkerProcess({scratch.path("absent")}, {}), Error);
}

TEST_CASE_FIXTURE(Sandboxed, "a worker inherits only its socket") {
  mode = "free";
  setenv("CODIMS_TEST_SECRET", "1", 1);
  const FileHandle inheritable(fcntl(FileHandle::open(secret, O_RDONLY).number(), F_DUPFD, 50));
  CHECK(attempt("inheritance") == "0 1 2 3 clean");
}

TEST_CASE_FIXTURE(Sandboxed,
                  "a worker dies with its parent, but not with the thread that made it") {
  mode = "free";
  std::optional<WorkerProcess> parent;
  std::thread([&] {
    parent.emplace(std::vector<std::string>{CODIMS_CHILD, mode, "", "start-worker"}, child_limits);
  }).join();
  const FileHandle grandchild(DescriptorMessage().receive(parent->socket()));
  REQUIRE(grandchild.number() >= 0);
  parent->kill();
  CHECK(read_to_end(grandchild.number()).empty());
}

}  // namespace
}  // namespace codims::testing
