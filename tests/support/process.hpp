#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/test_files.hpp"

// Runs real programs. Link the test with codims_test_process.
namespace codims::testing {

std::string codims_path();

struct Launch {
  std::vector<std::string> arguments = {};
  std::string program = codims_path();  // a bare name is looked for on PATH
  // Added to the test's own. CODIMS_HOME is a new, empty folder unless it is given here.
  std::map<std::string, std::string> environment = {};
  std::string input = {};
  std::string folder = {};   // where it runs; by default, where the test does
  bool on_terminal = false;  // all three streams are one terminal, whose text is `out`
};

struct Finished {
  int status = 0;  // 128 plus the signal's number, if it died of one
  std::string out;
  std::string err;
};

// A program in the background. It is killed if it still runs when this is destroyed.
class Process {
 public:
  explicit Process(const Launch& launch);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  bool running();
  void signal(int number);
  void type(std::string_view keys) const;  // on its terminal

  // What it has written so far.
  std::string out();
  std::string err() const;

  // Throws if the program has not ended after `seconds`.
  Finished wait(int seconds = 120);

 private:
  Scratch files_;
  pid_t pid_ = -1;
  std::optional<int> status_;
  int terminal_ = -1;
  std::string screen_;
};

Finished run_process(const Launch& launch);
Finished run_codims(std::vector<std::string> arguments, std::string input = {});

// Asks again and again until the answer is true. Returns false if `seconds` pass first.
bool eventually(const std::function<bool()>& condition, int seconds = 60);

}  // namespace codims::testing
