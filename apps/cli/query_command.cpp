#include <unistd.h>

#include <codims/error.hpp>
#include <codims/files.hpp>

#include "apps/cli/command.hpp"

namespace codims::cli {
namespace {

std::string text_of(const Options& given) {
  if (given.has("sql") && given.has("file")) {
    throw Error(ErrorKind::usage, "give the query as text or with -f, not both");
  }
  if (given.has("sql")) return given["sql"].text();
  if (!given.has("file") && isatty(STDIN_FILENO) != 0) {
    throw Error(ErrorKind::usage, "no query is given",
                "write it in quotes after `codims query`, or name its file with -f");
  }
  const bool from_input = !given.has("file") || given["file"].text() == "-";
  std::string text(InputFile::open(from_input ? "/dev/stdin" : given["file"].text()).text());
  if (text.empty()) throw Error(ErrorKind::usage, "the query is empty");
  return text;
}

}  // namespace

Command query_command() {
  return {.name = "query",
          .summary = "Run statements, given as text, in a file or on standard input",
          .flags = {{"SQL", Type::text, "Statements with semicolons between them"},
                    {"-f,--file", Type::text, "Read the statements from this file"}},
          .query = text_of,
          .typed_by_user = true};
}

}  // namespace codims::cli
