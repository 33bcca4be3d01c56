#pragma once

#include <codims/program.hpp>
#include <memory>
#include <string>

namespace codims {

// Whoever hands queries to Control: the command line, the shell, a test.
class Client {
 public:
  virtual ~Client() = default;

  // For the rows of a query that is not copied to a file.
  virtual std::unique_ptr<Writer> open_result(const Schema& schema, Runtime& runtime) = 0;

  virtual void show_plan(const std::string& text) = 0;

  // What programs had to say about a statement that has succeeded: see codims/notes.hpp.
  virtual void show_note(const std::string& /*line*/) {}

  // These two are called from any thread, one call at a time.
  virtual void warn(const std::string& message) = 0;
  virtual void show_progress(double /*fraction*/) {}
};

}  // namespace codims
