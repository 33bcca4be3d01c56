#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

namespace codims::cli {

// One line on standard error that shows the time a job has taken and how far it has come. It
// appears only on a terminal, only once the job has taken a while, and is erased on destruction.
// Safe to use from several threads.
class ProgressLine {
 public:
  explicit ProgressLine(std::string label);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void update(double fraction);  // from 0 to 1

  // Writes whole lines to standard error without mixing them with this one.
  void print(std::string_view lines);

  // Erases the line for good, before other output takes the terminal.
  void end();

 private:
  void draw_until_ended();
  void erase();

  std::string label_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::optional<double> fraction_;
  bool drawn_ = false;
  bool ended_ = false;
  std::jthread painter_;
};

}  // namespace codims::cli
