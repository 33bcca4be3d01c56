#pragma once

#include <doctest/doctest.h>

#include <string>

#include "tests/support/process.hpp"

namespace codims::testing {

// Runs for hours in little memory, and has no rows until its end.
inline const std::string endless_query = "SELECT sum(sin(i)) FROM range(10000000000000) t (i)";

inline void check_has(const std::string& text, const std::string& part) {
  CHECK(doctest::String(text.c_str()) == doctest::Contains(part.c_str()));
}

inline void check_fails(const Finished& run, int status, const std::string& message) {
  CHECK(run.status == status);
  check_has(run.err, message);
}

}  // namespace codims::testing
