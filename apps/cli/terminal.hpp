#pragma once

#include <optional>

#include "apps/cli/progress.hpp"
#include "engine/control.hpp"

namespace codims::cli {

// Results go to standard output, as a table on a terminal and otherwise as CSV. Everything else
// goes to standard error.
class Terminal final : public Client {
 public:
  std::unique_ptr<Writer> open_result(const Schema& schema, Runtime& runtime) override;
  void show_plan(const std::string& text) override;
  void show_note(const std::string& line) override { tell(line); }
  void warn(const std::string& message) override;
  void show_progress(double fraction) override;

  // Shows progress meanwhile, and lets a signal cancel the run.
  void run(Control& control, std::string_view text, const RunOptions& options);
  void attend(Control& control, const std::string& label, const std::function<void()>& job);

  void show_text(std::string_view lines);  // on standard output
  void tell(std::string_view lines);

  // The text that the ranges of later errors belong to, if the user should see it.
  void point_errors_into(std::string query) { query_ = std::move(query); }

  // Call only while handling an exception.
  ErrorKind show_current_error();

 private:
  void print(const std::string& text);

  std::string query_;
  std::optional<ProgressLine> progress_;
};

}  // namespace codims::cli
