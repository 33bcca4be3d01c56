#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <codims/buffer.hpp>
#include <codims/confinement.hpp>
#include <codims/error.hpp>
#include <codims/files.hpp>
#include <csignal>
#include <filesystem>

#include "tests/support/test_files.hpp"

namespace codims {
namespace fs = std::filesystem;

TEST_CASE("an output that is not committed leaves the earlier file and nothing else") {
  const testing::Scratch scratch;
  const std::string path = scratch.write("out.csv", "earlier");
  OutputFile(path).write("later");
  CHECK(testing::read_file(path) == "earlier");
  CHECK(std::distance(fs::directory_iterator(scratch.path()), {}) == 1);
}

TEST_CASE("the draft of a killed writer goes when another writes there, and a live one's stays") {
  const testing::Scratch scratch;
  const auto write_and = [&](const char* name, int signal) {
    const pid_t child = fork();
    if (child == 0) {
      OutputFile file(scratch.path(name));
      file.close();
      raise(signal);
      file.commit();
      _exit(0);
    }
    waitpid(child, nullptr, WUNTRACED);
    return child;
  };
  const pid_t alive = write_and("slow.csv", SIGSTOP);
  write_and("killed.csv", SIGKILL);
  scratch.write("next.csv", "");
  kill(alive, SIGCONT);
  waitpid(alive, nullptr, 0);
  CHECK(fs::exists(scratch.path("slow.csv")));
  CHECK(std::distance(fs::directory_iterator(scratch.path()), {}) == 2);
}

TEST_CASE("an output stays within a confinement when its folder is swapped for a link") {
  const testing::Scratch served;
  const testing::Scratch outside;
  outside.write("out.csv", "earlier");
  fs::create_directory(served.path("folder"));
  // A confinement lasts for good.
  const pid_t child = fork();
  if (child == 0) {
    confine_files({served.path()}, "");
    served.write("allowed.csv", "later");
    OutputFile file(served.path("folder/out.csv"));
    fs::rename(served.path("folder"), served.path("moved"));
    fs::create_directory_symlink(outside.path(), served.path("folder"));
    try {
      file.commit();
    } catch (const Error&) {
      _exit(0);
    }
    _exit(1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(testing::read_file(served.path("allowed.csv")) == "later");
  CHECK(testing::read_file(outside.path("out.csv")) == "earlier");
  CHECK(std::distance(fs::directory_iterator(outside.path()), {}) == 1);
}

TEST_CASE("replacing a file keeps links to it and its permissions") {
  const testing::Scratch scratch;
  const std::string path = scratch.write("private.csv", "earlier");
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, owner_only);
  fs::create_symlink(path, scratch.path("link.csv"));
  scratch.write("link.csv", "later");
  CHECK(testing::read_file(path) == "later");
  CHECK(fs::is_symlink(scratch.path("link.csv")));
  CHECK(fs::status(path).permissions() == owner_only);
}

TEST_CASE("a file that ends on a page boundary still has its slack") {
  const testing::Scratch scratch;
  const InputFile file = InputFile::open(scratch.write("page", std::string(1 << 16, 'a')));
  CHECK(file.data.get()[file.size + buffer_slack - 1] == std::byte{0});
}

TEST_CASE("a missing file or folder is named with the cause") {
  CHECK_THROWS_WITH_AS(InputFile::open("no/such.csv"),
                       "cannot read \"no/such.csv\": No such file or directory", Error);
  CHECK_THROWS_WITH_AS(OutputFile("no/such.csv"),
                       "cannot write \"no/such.csv\": No such file or directory", Error);
}

}  // namespace codims
