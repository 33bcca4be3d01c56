#include "apps/cli/interrupts.hpp"

#include <array>
#include <csignal>

namespace codims::cli {
namespace {

constexpr std::array stop_signals{SIGINT, SIGTERM, SIGHUP, SIGPIPE};

std::atomic<Control*> running = nullptr;
std::atomic<int> last_signal = 0;
std::array<struct sigaction, stop_signals.size()> earlier_actions;

void on_signal(int number) {
  last_signal = number;
  if (Control* control = running) control->cancel();
}

}  // namespace

Interrupts::Interrupts(Control& control) {
  running = &control;
  last_signal = 0;
  struct sigaction action {};
  action.sa_handler = on_signal;
  for (std::size_t i = 0; i < stop_signals.size(); ++i) {
    // Each write to a closed pipe brings a signal, and none of them is a second request.
    action.sa_flags = stop_signals[i] == SIGPIPE ? 0 : static_cast<int>(SA_RESETHAND);
    sigaction(stop_signals[i], nullptr, &earlier_actions[i]);
    // One that is ignored, as under nohup, stays so.
    if (earlier_actions[i].sa_handler != SIG_IGN) sigaction(stop_signals[i], &action, nullptr);
  }
}

Interrupts::~Interrupts() {
  for (std::size_t i = 0; i < stop_signals.size(); ++i) {
    sigaction(stop_signals[i], &earlier_actions[i], nullptr);
  }
  running = nullptr;
}

int Interrupts::received() { return last_signal; }

}  // namespace codims::cli
