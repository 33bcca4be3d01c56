#include "apps/cli/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace codims::cli {
namespace {

constexpr std::chrono::milliseconds quiet_start{500};
constexpr std::chrono::milliseconds redraw_period{100};
constexpr std::size_t bar_width = 30;

std::string progress_bar(double fraction) {
  const std::string filled(static_cast<std::size_t>(fraction * bar_width), '#');
  return fmt::format(" [{:.<{}}] {:3}%", filled, bar_width, static_cast<int>(fraction * 100));
}

// A line that wrapped could not be drawn over.
std::string cut_to_terminal(const std::string& line) {
  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  return size.ws_col == 0 ? line : line.substr(0, size.ws_col - 1U);
}

}  // namespace

ProgressLine::ProgressLine(std::string label) : label_(std::move(label)) {
  if (isatty(STDERR_FILENO) != 0) painter_ = std::jthread([this] { draw_until_ended(); });
}

ProgressLine::~ProgressLine() { end(); }

void ProgressLine::update(double fraction) {
  const std::lock_guard lock(mutex_);
  fraction_ = fraction > 0 ? std::min(fraction, 1.0) : 0;
}

void ProgressLine::print(std::string_view lines) {
  const std::lock_guard lock(mutex_);
  erase();
  std::fwrite(lines.data(), 1, lines.size(), stderr);
}

void ProgressLine::end() {
  const std::lock_guard lock(mutex_);
  erase();
  ended_ = true;
  wake_.notify_one();
}

void ProgressLine::draw_until_ended() {
  const auto start = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  for (auto pause = quiet_start; !wake_.wait_for(lock, pause, [this] { return ended_; });
       pause = redraw_period) {
    if (tcgetpgrp(STDERR_FILENO) != getpgrp()) continue;  // a job in the background keeps quiet
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    const std::string line = fmt::format("{}{} {:.1f} s", label_,
                                         fraction_ ? progress_bar(*fraction_) : "", taken.count());
    std::fputs(("\r" + cut_to_terminal(line) + "\033[K").c_str(), stderr);
    drawn_ = true;
  }
}

void ProgressLine::erase() {
  if (drawn_) std::fputs("\r\033[K", stderr);
  drawn_ = false;
}

}  // namespace codims::cli
