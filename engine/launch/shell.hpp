#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

// Running the programs that start nodes: sh, ssh and those of Slurm.
namespace codims {

// Text as one word of a POSIX shell script. Text from users goes into a script only this way.
std::string shell_word(std::string_view text);

// Splits at blanks, with a shell's quotes and backslashes. Nothing is expanded.
std::vector<std::string> split_words(std::string_view text);

struct ProgramCall {
  std::vector<std::string> words;  // the first is looked for on PATH
  std::chrono::seconds time_limit;
  std::string input = {};
  std::string folder = {};               // where it runs, if that still exists
  std::vector<std::string> hidden = {};  // it gets no variable whose NAME=VALUE starts with one
};

struct ProgramResult {
  int status = 0;  // as a shell gives it
  bool timed_out = false;
  std::string out = {};
  std::string err = {};

  // Why it failed, on one line.
  std::string complaint = {};
};

// A program that cannot be run has status 127. One that passes its time limit is killed.
ProgramResult run_program(const ProgramCall& call);

// The last few lines of a program's messages, as one.
std::string last_words(std::string_view messages);

// The parts between any of the separators, without empty ones.
std::vector<std::string> split_at(std::string_view text, std::string_view separators);

}  // namespace codims
