#include <sstream>

#include "tests/cli/checks.hpp"

namespace codims::testing {

#ifdef CODIMS_WITH_ALL_MODULES
TEST_CASE("docs/functions.md is current") {
  const bool is_current =
      run_codims({"functions"}).out == read_file(source_path("docs/functions.md"));
  CHECK_MESSAGE(is_current, "rewrite it with: build/codims functions > docs/functions.md");
}
#endif

TEST_CASE("every function has a summary") {
  std::istringstream page(run_codims({"functions"}).out);
  int entries = 0;
  for (std::string line; std::getline(page, line);) {
    if (!line.starts_with("| `")) continue;
    ++entries;
    CHECK_MESSAGE(line.ends_with(". |"), line);
  }
  CHECK(entries > 50);
}

TEST_CASE("help on one function shows each of its forms, or a near name") {
  CHECK(run_codims({"functions", "ABS"}).out ==
        "abs(x INTEGER) -> INTEGER\nabs(x REAL) -> REAL\n  The absolute value.\n");
  check_fails(run_codims({"functions", "medain"}), 2, "did you mean \"median\"?");
}

}  // namespace codims::testing
