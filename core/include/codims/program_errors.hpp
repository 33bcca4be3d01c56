#pragma once

#include <codims/program.hpp>
#include <functional>

namespace codims {

// Call only while handling an exception. Throws an Error that points at the call and, unless the
// program is built in and chose its own words, names the program and its plug-in.
[[noreturn]] void rethrow_from(const Program& program, SourceRange call);

template <class Action>
decltype(auto) run_program(const Program& program, SourceRange call, Action&& action) {
  try {
    return action();
  } catch (...) {
    rethrow_from(program, call);
  }
}

// For a program's part in planning, where any Error of its own is meant for the user as it is.
void plan_with_program(const Program& program, SourceRange call, const std::function<void()>& code);

// Refuses a column that the engine could not safely read as `rows` values of `type`.
void check_result(const Column& column, const Type& type, std::size_t rows);

}  // namespace codims
