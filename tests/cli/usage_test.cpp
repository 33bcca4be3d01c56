#include "tests/cli/checks.hpp"

namespace codims::testing {
namespace {

// What bash offers for the last word.
std::string completed(const std::string& line) {
  const Scratch scratch;
  const std::string script = scratch.write("codims", run_codims({"--bash-completion"}).out);
  const Finished run = run_process({{"-c", R"(source "$1"; COMP_WORDS=($2)
      COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
      _codims codims "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo -n "${COMPREPLY[*]}")",
                                     "bash", script, line},
                                    "bash"});
  CHECK(run.err == "");
  return run.out;
}

}  // namespace

TEST_CASE("bash completes commands and their flags, and leaves files to itself") {
  CHECK(completed("codims qu") == "query");
  CHECK(completed("codims grid a") == "add admit");
  CHECK(completed("codims grid status --j") == "--json");
  CHECK(completed("codims query -f a.sql --thr") == "--threads");
  CHECK(completed("codims query --j") == "");
  CHECK(completed("codims query in") == "");
  CHECK(completed("codims --grid gr") == "");
}

TEST_CASE("the man page has each command with its flags") {
  const Finished run = run_codims({"--man-page"});
  CHECK(run.status == 0);
  check_has(run.out, ".SS \\&codims grid status\n");
  check_has(run.out, R"(\fB\&codims upload\fR \fI\&DATA\fR \fB\&\-o\fR)");
  check_has(run.out, ".TP\n\\fB\\&\\-\\-threads\\fR \\fI\\&N\\fR\n\\&How many threads");
}

}  // namespace codims::testing
