#include "apps/cli/terminal.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <codims/files.hpp>
#include <codims/registry.hpp>
#include <csignal>
#include <cstdio>

#include "apps/cli/interrupts.hpp"
#include "apps/cli/table_writer.hpp"
#include "engine/transport/message.hpp"

namespace codims::cli {
namespace {

constexpr const char* progress_label = "Running";

bool output_is_pipe() {
  struct stat status {};
  return fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode);
}

std::string printable_lines(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    shown += printable(text.substr(0, end)) + "\n";
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return shown;
}

}  // namespace

std::unique_ptr<Writer> Terminal::open_result(const Schema& schema, Runtime& runtime) {
  if (isatty(STDOUT_FILENO) != 0) {
    return open_table_writer(schema, [this](const std::string& table) { print(table); });
  }
  // Whatever reads the pipe, such as a pager, may be using the terminal.
  if (progress_ && output_is_pipe()) progress_->end();
  return runtime.registry().sink_for(".csv").create({"-", schema}, runtime);
}

void Terminal::show_plan(const std::string& text) { show_text(text); }

void Terminal::warn(const std::string& message) { tell("warning: " + message); }

void Terminal::show_progress(double fraction) {
  if (progress_) progress_->update(fraction);
}

void Terminal::run(Control& control, std::string_view text, const RunOptions& options) {
  attend(control, progress_label, [&] { control.run(text, options); });
}

void Terminal::attend(Control& control, const std::string& label,
                      const std::function<void()>& job) {
  const Interrupts interrupts(control);
  progress_.emplace(label);
  try {
    job();
  } catch (...) {
    progress_.reset();
    throw;
  }
  progress_.reset();
}

void Terminal::show_text(std::string_view lines) { print(printable_lines(lines)); }

void Terminal::tell(std::string_view lines) {
  const std::string shown = printable_lines(lines);
  if (progress_) return progress_->print(shown);
  std::fputs(shown.c_str(), stderr);
}

ErrorKind Terminal::show_current_error() {
  const Error error = current_error();
  // A reader such as `head` has all that it wants, which is no news to the user.
  if (Interrupts::received() == SIGPIPE) return error.kind();
  tell(format_error(error, error.kind() == ErrorKind::cancelled ? "" : query_));
  return error.kind();
}

// Printing ends a statement, so the next one gets a line of its own.
void Terminal::print(const std::string& text) {
  if (progress_) progress_->end();
  OutputFile("-").write(text);
  if (progress_) progress_.emplace(progress_label);
}

}  // namespace codims::cli
