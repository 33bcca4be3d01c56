#include "apps/cli/terminal.hpp"

#include <unistd.h>

#include <codims/files.hpp>
#include <codims/registry.hpp>
#include <cstdio>

#include "apps/cli/table_writer.hpp"

namespace codims::cli {
namespace {

void print(const std::string& text) { OutputFile("-").write(text); }

std::string printable_lines(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    shown += printable(text.substr(0, end)) + "\n";
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return shown;
}

void tell(std::string_view text) { std::fputs(printable_lines(text).c_str(), stderr); }

}  // namespace

std::unique_ptr<Writer> Terminal::open_result(const Schema& schema, Runtime& runtime) {
  if (isatty(STDOUT_FILENO) != 0) return open_table_writer(schema, print);
  return runtime.registry().sink_for(".csv").create({"-", schema}, runtime);
}

void Terminal::show_plan(const std::string& text) { print(printable_lines(text)); }

void Terminal::warn(const std::string& message) { tell("warning: " + message); }

void Terminal::show_error(const Error& error, std::string_view query) {
  tell(format_error(error, query));
}

}  // namespace codims::cli
